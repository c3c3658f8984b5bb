# For Binder, and for conda users. conda supplies Python, and pip the versions that CI tests.
name: hypertraj
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - --constraint requirements.lock
      - --editable .[book]
