PYTHON ?= python3
PORT ?= 8000

# uv selects the interpreter from .python-version. If uv is missing, any Python installs it in .uv.
ifeq ($(shell uv --version 2>/dev/null),)
UV := .uv/bin/uv
LOCAL_UV := $(UV)
else
UV := uv
endif
RUN := $(UV) run --no-project --python .venv
ENVIRONMENT := .venv/installed
PYTEST_LIBRARY := pytest -n auto --maxprocesses 4 --ignore tests/book --ignore tests/installed

.PHONY: book serve preview lab test test-installed test-book test-oldest expected lint bench stored lock clean

book: $(ENVIRONMENT)
	$(RUN) python tools/build_book.py $(CHAPTERS)

serve: $(ENVIRONMENT)
	$(RUN) python -m http.server $(PORT) --bind 127.0.0.1 --directory _build/html

preview: $(ENVIRONMENT)
	$(RUN) python tools/preview.py $(CHAPTERS)

# From the root, so that links to the manual open; the overrides show those pages rendered.
lab: $(ENVIRONMENT)
	mkdir -p .venv/share/jupyter/lab/settings
	cp tools/lab-overrides.json .venv/share/jupyter/lab/settings/overrides.json
	$(RUN) jupyter-lab --LabApp.default_url=/lab/tree/notebooks

test: $(ENVIRONMENT)
	$(RUN) $(PYTEST_LIBRARY)

test-installed: $(ENVIRONMENT)
	$(RUN) pytest tests/installed

test-book: book
	$(RUN) pytest -n 2 tests/book

test-oldest: | $(LOCAL_UV)
	$(UV) venv --quiet --clear .venv-oldest
	$(UV) pip install --quiet --python .venv-oldest --resolution lowest-direct --editable '.[test]'
	$(UV) run --no-project --python .venv-oldest $(PYTEST_LIBRARY)

expected: $(ENVIRONMENT)
	HYPERTRAJ_DATA= $(RUN) python tools/expected.py $(CHAPTERS)

bench: $(ENVIRONMENT)
	$(RUN) python benchmarks/run.py $(BENCH)

lint: $(ENVIRONMENT)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) nbstripout --verify --keep-id notebooks/*.ipynb

stored: $(ENVIRONMENT)
	$(RUN) python tools/store_networks.py $(ONLY)

# Pins stay as they are unless pyproject.toml rules them out. `make lock LOCK=--upgrade` renews all.
lock: | $(LOCAL_UV)
	$(UV) pip compile --quiet --universal --python $(shell cat .python-version) --extra test \
		--no-annotate --custom-compile-command 'make lock' --output-file requirements.lock \
		$(LOCK) pyproject.toml

clean:
	rm -rf _build

.uv/bin/uv:
	$(PYTHON) -m pip install --quiet --target .uv uv

$(ENVIRONMENT): pyproject.toml requirements.lock .python-version | $(LOCAL_UV)
	$(UV) venv --quiet --allow-existing .venv
	$(UV) pip install --quiet --compile-bytecode --python .venv \
		--constraint requirements.lock --editable '.[test]'
	touch $@
