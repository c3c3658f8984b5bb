"""Uniform access to input files: plain, compressed, in directories, or in (multi-volume) archives."""

import bz2
import glob
import gzip
import io
import lzma
import mmap
import os
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

import numpy as np

FileContent = bytes | mmap.mmap

MAX_FILE_BYTES = 2_000_000_000  # the limit documented in book/data.md
# A heuristic that trades the cost of a copy against that of setting up a memory map; exercised by
# tests/io/tables/test_tables.py.
_MMAP_THRESHOLD_BYTES = 10_000_000
# A heuristic that trades per-block overhead against memory: a token takes about 50 bytes as a
# Python object. tests/io/tables/test_tokens.py exercises block boundaries.
_BLOCK_BYTES = 1 << 20
PARQUET_EXTENSIONS = (".parquet", ".pq")
REPLACEMENT_CHARACTER = "\ufffd"
WRONG_ENCODING_MESSAGE = (
    "not UTF-8 text; save it as UTF-8, or pass its encoding (--encoding), such as cp1252 or utf-16"
)
_DECOMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_CORRUPTION_ERRORS = (
    EOFError,
    zlib.error,
    lzma.LZMAError,
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    tarfile.TarError,
    RuntimeError,  # an encrypted zip, or a compression method that zipfile does not support
)
_ZIP = re.compile(r"\.zip(\.001)?$", re.IGNORECASE)
_TAR = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz)$", re.IGNORECASE)
_LINK_STEM_BY_METADATA_STEM = {
    "meta": "out",
    "ent": "out",
    "rel": "out",
    "nodes": "edges",
    "gprops": "edges",
}
# The files of an analysis, which may have been saved in the input's directory.
RESULT_PATH = re.compile(r"(^|/)((hurst|motion|changes|movers)\.csv|report\.html)$|\.nc$")
_IGNORED_PATH = re.compile(
    r"""
    (^|/)(\.[^/.] | __MACOSX/ | ~\$ | thumbs\.db$ | desktop\.ini$)   # OS and Excel metadata files
    | (^|/)(readme|licen[cs]e)[^/]*$
    | (^|/)(documentation|term)\.csv$                                 # shipped with BTS's tables
    | \.(html?|md|pdf|png)$
    | \.zip\.(?!001)\d{3}$                                            # read with the first volume
    # Mercator's side files:
    | \.(inf_(log|coord_raw|pconn|theta_density|vprop|vstat)|obs_vstat|gen_coord)(\.(gz|bz2|xz))?$
    |"""
    + RESULT_PATH.pattern,
    re.IGNORECASE | re.VERBOSE,
)


@contextmanager
def _translate_corruption_errors(name: str) -> Iterator[None]:
    """Re-raise decompression and archive errors as a ValueError that names the file."""
    try:
        yield
    except _CORRUPTION_ERRORS as error:
        raise ValueError(f"{name} is corrupt, truncated or encrypted: {error}") from error


class File(NamedTuple):
    """A file on disk or in an archive, which is decompressed as it is read."""

    name: str
    open_raw: Callable[[], Any]

    @classmethod
    def from_path(cls, path: Path) -> File:
        return cls(str(path), partial(path.open, "rb"))

    @property
    def base_name(self) -> PurePosixPath:
        """The file name without its directories and compression suffix."""
        name = PurePosixPath(Path(self.name).name)
        return name.with_suffix("") if name.suffix.lower() in _DECOMPRESSORS else name

    @property
    def extension(self) -> str:
        return self.base_name.suffix.lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        decompress = _DECOMPRESSORS.get(Path(self.name).suffix.lower())
        with _translate_corruption_errors(self.name), self.open_raw() as raw:
            yield decompress(raw) if decompress else raw

    def read(self) -> FileContent:
        with self.open() as stream:
            content: FileContent
            # Copying a large file into memory would take as long as parsing it.
            is_regular_file = type(stream) is io.BufferedReader
            if is_regular_file and os.fstat(stream.fileno()).st_size > _MMAP_THRESHOLD_BYTES:
                content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            else:
                content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise ValueError(
                f"{self.name} is past the limit of {MAX_FILE_BYTES:,} bytes per file; split it"
            )
        return content

    def read_utf8(self, encoding: str | None = None, max_bytes: int | None = None) -> FileContent:
        """Return valid UTF-8: the whole file, or the complete lines within its first ``max_bytes``.

        Undecodable bytes are replaced, as they are common in unused columns.
        """
        if max_bytes is None:
            content = self.read()
        else:
            with self.open() as stream:
                content = stream.read(min(max_bytes, MAX_FILE_BYTES))
        is_truncated = len(content) == max_bytes
        if encoding or np.frombuffer(content, np.uint8).max(initial=0) > 127:
            try:
                text = str(content, encoding or "utf-8", "replace")
            except LookupError:
                raise ValueError(
                    f"encoding must be the name of a text codec, got {encoding!r}"
                ) from None
            content = text.removeprefix("\ufeff").encode()
        if b"\0" in content[:1000]:
            raise ValueError(f"{self.name} is {WRONG_ENCODING_MESSAGE}")
        if is_truncated:
            return content[: max(content.rfind(b"\n"), content.rfind(b"\r")) + 1 or None]
        return content

    def read_text(self, encoding: str | None = None) -> str:
        return str(self.read_utf8(encoding), "utf-8")


def iter_blocks(content: FileContent, start: int) -> Iterator[bytes]:
    """Yield blocks of complete lines from byte ``start``, with all line endings normalized to LF."""
    while start < len(content):
        end = content.find(b"\n", start + _BLOCK_BYTES) + 1 or len(content)
        block = content[start:end]
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield block if block.endswith(b"\n") else block + b"\n"
        start = end


def is_archive(path: Path) -> bool:
    return bool(_ZIP.search(path.name) or _TAR.search(path.name))


def _get_natural_sort_key(file: File) -> list[int | str]:
    """Return a key that compares digit runs numerically, so that 2 sorts before 10."""
    parts = re.split(r"([0-9]+)", file.name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _list_tar_members(path: Path, stack: ExitStack) -> dict[str, Any]:
    # Decompress once: a backward seek in a compressed stream restarts it, for every member.
    spool = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with tarfile.open(path) as compressed_tar:
        stream: Any = compressed_tar.fileobj
        stream.seek(0)
        shutil.copyfileobj(stream, spool)
    spool.seek(0)
    tar = stack.enter_context(tarfile.open(fileobj=spool))  # noqa: SIM115
    return {member.name: partial(tar.extractfile, member) for member in tar if member.isfile()}


def read_konect_archive_line(path: Path) -> str:
    """Return the first line of the ``out.*`` file in a tar archive, without unpacking the rest."""
    if _TAR.search(path.name) and path.is_file():
        with _translate_corruption_errors(str(path)), tarfile.open(path) as tar:
            for member in filter(tarfile.TarInfo.isfile, tar):
                stem = PurePosixPath(member.name).name.lower().split(".")[0]
                if stem == "out" and (stream := tar.extractfile(member)):
                    return stream.readline(100).decode(errors="replace")
                if stem not in ("readme", *_LINK_STEM_BY_METADATA_STEM):
                    break
    return ""


def _list_zip_members(path: Path, stack: ExitStack) -> dict[str, Any]:
    zip_source: Any = path
    if path.suffix == ".001":  # 7-Zip volumes are consecutive byte ranges of one zip file
        zip_source = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        volumes = path.parent.glob(f"{glob.escape(path.stem)}.[0-9][0-9][0-9]")
        for volume_number, volume in enumerate(sorted(volumes), 1):
            if volume.suffix != f".{volume_number:03}":
                raise ValueError(f"{path.with_suffix(f'.{volume_number:03}')} is missing")
            zip_source.write(volume.read_bytes())
    archive = stack.enter_context(zipfile.ZipFile(zip_source))
    members = (member for member in archive.infolist() if not member.is_dir())
    return {member.filename: partial(archive.open, member) for member in members}


def _list_archive_files(path: Path, stack: ExitStack) -> list[File]:
    """List an archive's data files. They are never extracted, which rules out path traversal."""
    members = (
        _list_tar_members(path, stack) if _TAR.search(path.name) else _list_zip_members(path, stack)
    )
    return [
        File(f"{path}/{name}", members[name]) for name in members if not _IGNORED_PATH.search(name)
    ]


def _drop_component_files(files: list[File]) -> list[File]:
    """Drop ``net_GC.edge``, the largest component that Mercator saves, if ``net`` is present."""

    def get_root_key(file: File) -> tuple[Path, bool]:
        return Path(file.name).with_name(file.base_name.stem), file.extension == ".inf_coord"

    root_keys = set(map(get_root_key, files))

    def is_component_file(file: File) -> bool:
        path, is_coordinates = get_root_key(file)
        full_graph_path = path.parent / path.name.removesuffix("_GC")
        return full_graph_path != path and (full_graph_path, is_coordinates) in root_keys

    return [file for file in files if not is_component_file(file)]


def separate_node_table(files: list[File]) -> tuple[list[File], File | None]:
    """Return the files of links without the metadata beside them, and the only node table, if any.

    KONECT puts ``meta.*``, ``ent.*`` and ``rel.*`` beside ``out.*``. Netzschleuder puts
    ``nodes.csv`` and ``gprops.csv`` beside ``edges.csv``.
    """
    keys = [(Path(file.name).parent, file.base_name.name.lower().split(".")[0]) for file in files]
    present_keys = set(keys)
    link_files, node_files = [], []
    for file, (directory, stem) in zip(files, keys, strict=True):
        if (directory, _LINK_STEM_BY_METADATA_STEM.get(stem)) not in present_keys:
            link_files.append(file)
        elif stem == "nodes":
            node_files.append(file)
    return link_files, node_files[0] if len(node_files) == 1 else None


@contextmanager
def open_data_files(path: Path) -> Iterator[list[File]]:
    """Yield the data files of a directory or archive, or the single file, in natural sort order."""
    paths = [path]
    if path.is_dir():
        paths = [candidate for candidate in path.rglob("*") if candidate.is_file()]
        paths = [
            candidate
            for candidate in paths
            if not _IGNORED_PATH.search(candidate.relative_to(path).as_posix())
        ]
    with ExitStack() as stack:
        files: list[File] = []
        for file_path in paths:
            with _translate_corruption_errors(str(file_path)):
                files += (
                    _list_archive_files(file_path, stack)
                    if is_archive(file_path)
                    else [File.from_path(file_path)]
                )
        if not files:
            raise ValueError(f"{path} holds no data files")
        yield sorted(_drop_component_files(files), key=_get_natural_sort_key)
