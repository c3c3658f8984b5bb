"""Record what a network was read from and with which options, and detect later changes to it."""

import glob
import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from hypertraj.io.options import ReadOptions
from hypertraj.io.storage import RESULT_PATH
from hypertraj.temporal.network import DEFAULT_RECIPE, TemporalNetwork
from hypertraj.temporal.periods import parse_period

type InputKind = Literal["file", "directory", "archive in volumes", "data set", "object"]

# Hashing takes a tenth of the CPU time of parsing, so it is deferred for an input above this size.
# At this size it takes about 10 ms.
_MAX_EAGER_HASH_BYTES = 16_000_000
_DEFAULT_OPTIONS = asdict(DEFAULT_RECIPE) | {"keep_unfinished": False}


def _get_signature(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_size, status.st_ino, status.st_mtime_ns


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class InputFiles:
    """The files of one input under ``root``, with their signatures from before they were read."""

    def __init__(self, root: Path, paths: Sequence[Path], *, is_directory: bool = False) -> None:
        self._root = root.absolute()
        self._signatures = {
            path.relative_to(root).as_posix(): _get_signature(path) for path in paths
        }
        self._is_single_file = len(paths) == 1 and not is_directory
        self.total_bytes = sum(size for size, _, _ in self._signatures.values())

    @cached_property
    def sha256(self) -> str | None:
        """The digest of a single file, or else of the ``sha256sum`` listing, sorted by path.

        It is None if a file was modified or removed after reading began.
        """
        digests = {}
        try:
            for name, signature in sorted(self._signatures.items()):
                digests[name] = _hash_file(self._root / name)
                if _get_signature(self._root / name) != signature:
                    return None
        except OSError:
            return None
        if self._is_single_file:
            return next(iter(digests.values()))
        listing = "".join(f"{digest}  {name}\n" for name, digest in digests.items())
        return hashlib.sha256(os.fsencode(listing)).hexdigest()


@dataclass(frozen=True)
class Input:
    """What a network is read from. ``files`` is None for an in-memory object or a pipe."""

    kind: InputKind
    name: str
    files: InputFiles | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RecordedNetwork(TemporalNetwork):
    """A network that keeps its input, and its own state when it was read.

    Slices and other views of the same links keep this type. Methods that replace the links return a
    plain ``TemporalNetwork``.
    """

    _input: Input
    _original: TemporalNetwork

    def without_partial_dumps(self) -> Self:
        net = super().without_partial_dumps()
        return replace(net, attrs=net.attrs | {"drop_partial": True})

    def _is_as_read(self) -> bool:
        """Return whether nothing but ``without_partial_dumps`` was applied since reading."""
        expected = self._original
        if self.attrs["drop_partial"]:
            expected = expected.without_partial_dumps()
        return (
            self.recipe == expected.recipe
            and self.times.equals(expected.times)
            and np.array_equal(self.skipped, expected.skipped)
            and np.array_equal(self.nodes, expected.nodes)
            # These two are the defaults of `exponents`.
            and all(self.attrs.get(key) == expected.attrs.get(key) for key in ("max_lag", "gaps"))
        )


def _list_directory(directory: Path) -> list[Path]:
    """List all files recursively, except hidden ones and the results of an analysis."""
    return [
        path
        for path in directory.rglob("*")
        if path.is_file()
        and not RESULT_PATH.search(path.name)
        and not any(part.startswith(".") for part in path.relative_to(directory).parts)
    ]


def identify_input(source: object) -> Input:
    """Describe a ``source`` of ``read_temporal``. The name omits the directories of a path."""
    if not isinstance(source, str | os.PathLike):
        return Input("object", type(source).__name__)
    path = Path(source).expanduser()
    # Do not resolve a symbolic link, whose own suffix selects the reader.
    name = path.resolve().name if path.name in ("", "..") else path.name
    if path.is_dir():
        return Input("directory", name, InputFiles(path, _list_directory(path), is_directory=True))
    if not path.is_file():
        return Input("file", name)
    if path.suffix == ".001":
        volumes = list(path.parent.glob(f"{glob.escape(path.stem)}.[0-9][0-9][0-9]"))
        return Input("archive in volumes", name, InputFiles(path.parent, volumes))
    return Input("file", name, InputFiles(path.parent, [path]))


def _to_json_value(value: object) -> object:
    if isinstance(value, timedelta):
        return str(parse_period(value))
    if isinstance(value, np.generic):
        return value.item()
    return list(value) if isinstance(value, Iterable) else str(value)


def encode_options(options: Mapping[str, object]) -> str:
    """Encode ``options`` as JSON, since a NetCDF attribute holds no mapping, boolean or None."""
    return json.dumps(options, ensure_ascii=False, default=_to_json_value)


def record_input(
    net: TemporalNetwork, origin: Input, options: Mapping[str, Any], defaults: Mapping[str, Any]
) -> TemporalNetwork:
    """Return ``net`` with a record of ``origin``, and of the ``options`` that are not ``defaults``."""
    defaults = _DEFAULT_OPTIONS | dict(defaults)
    changed_options = {
        name: value
        for name, value in json.loads(encode_options(options)).items()
        if value != defaults.get(name)
    }
    scalar_options = {
        name: value
        for name, value in changed_options.items()
        # NetCDF reserves the attribute "coordinates".
        if isinstance(value, str | int | float) and name != "coordinates"
    }
    # Where the reader has resolved an option, such as `every`, its value takes precedence.
    attrs = net.attrs | {
        name: value for name, value in scalar_options.items() if name not in net.attrs
    }
    attrs |= {
        "input_kind": origin.kind,
        "input_name": origin.name,
        "read_options": encode_options(changed_options),
        "drop_partial": False,
    }
    if origin.files and origin.files.total_bytes <= _MAX_EAGER_HASH_BYTES and origin.files.sha256:
        attrs["input_sha256"] = origin.files.sha256
    values = {field.name: getattr(net, field.name) for field in fields(TemporalNetwork)}
    values["attrs"] = attrs
    original = replace(TemporalNetwork(**values), attrs=dict(attrs))
    return RecordedNetwork(**values, _input=origin, _original=original)


def read_with_provenance(
    read: Callable[[], TemporalNetwork], source: object, options: ReadOptions
) -> TemporalNetwork:
    """Return ``read()``, which reads ``source`` with ``options``, with a record of both."""
    origin = identify_input(source)
    return record_input(read(), origin, options, {})


def collect_network_attrs(net: TemporalNetwork) -> dict[str, Any]:
    """Return ``net.attrs`` for a saved result, with the input's digest and any later modification."""
    if not isinstance(net, RecordedNetwork):
        return net.attrs | ({"modified_after_reading": True} if "input_kind" in net.attrs else {})
    attrs = net.attrs | {"modified_after_reading": not net._is_as_read()}
    if net._input.files and net._input.files.sha256:
        attrs["input_sha256"] = net._input.files.sha256
    return attrs
