"""NetCDF I/O that handles a full disk and detects corruption.

A CRC-32 trailer follows the HDF5 data, and other readers ignore it. HDF5's own checksums are
insufficient: they do not cover text, and a chunk of zeros passes them.
"""

import io
import os
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import xarray as xr

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
# Byte offset of the HDF5 superblock's "end of file address", by superblock version.
_LENGTH_OFFSET_BY_VERSION = {0: 40, 1: 44, 2: 28, 3: 28}
_SUPERBLOCK_BYTES = 52  # the largest of those offsets, plus the 8-byte address
_TRAILER_FORMAT = b"hypertraj crc32 %08x\n"
_READ_BUFFER_BYTES = 1 << 20  # heuristic: trades memory for the number of reads
# Heuristic: a longer write is taken to be array data, which HDF5 never reads back. It bounds the
# memory used after a write error.
_MAX_RETAINED_WRITE_BYTES = 1 << 22


class _DeferredErrorFile(io.FileIO):
    """A file that stores an OSError in ``deferred_error``, because raising it crashes HDF5.

    HDF5 reads its metadata back, so failed writes are kept in memory and served by ``readinto``.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w+")
        self.deferred_error: OSError | None = None
        self._failed_writes: list[tuple[int, bytes]] = []

    def write(self, data: ReadableBuffer) -> int:
        remaining = memoryview(data).cast("B")
        size = len(remaining)
        try:
            while remaining and not self.deferred_error:
                remaining = remaining[super().write(remaining) :]
        except OSError as error:
            self.deferred_error = error
        if 0 < len(remaining) < _MAX_RETAINED_WRITE_BYTES:
            self._failed_writes.append((self.tell(), bytes(remaining)))
        return size

    def readinto(self, buffer: WriteableBuffer) -> int:
        view = memoryview(buffer).cast("B")
        start = self.tell()
        super().readinto(view)
        for position, data in self._failed_writes:
            overlap_start = max(start, position)
            overlap_stop = min(start + len(view), position + len(data))
            if overlap_start < overlap_stop:
                view[overlap_start - start : overlap_stop - start] = data[
                    overlap_start - position : overlap_stop - position
                ]
        return len(view)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.deferred_error = error
            return 0


def _compute_trailer(file: BinaryIO, length: int) -> bytes:
    """Return the checksum trailer of the first ``length`` bytes. The file position ends at ``length``."""
    file.seek(0)
    checksum = 0
    for start in range(0, length, _READ_BUFFER_BYTES):
        checksum = zlib.crc32(file.read(min(_READ_BUFFER_BYTES, length - start)), checksum)
    return _TRAILER_FORMAT % checksum


def write_netcdf(dataset: xr.Dataset, path: Path) -> None:
    with _DeferredErrorFile(path) as file:
        try:
            dataset.to_netcdf(file, engine="h5netcdf")
            file.write(_compute_trailer(file, file.seek(0, os.SEEK_END)))
        finally:
            if file.deferred_error:
                raise file.deferred_error from None


def _check_integrity(path: Path) -> None:
    """Raise ValueError for a corrupt file, on which HDF5 could return zeros or hang."""
    with path.open("rb") as file:
        superblock = file.read(_SUPERBLOCK_BYTES).ljust(_SUPERBLOCK_BYTES)
        length_offset = _LENGTH_OFFSET_BY_VERSION.get(superblock[len(_HDF5_SIGNATURE)])
        if not superblock.startswith(_HDF5_SIGNATURE) or length_offset is None:
            raise ValueError(f"{path} is not a NetCDF-4 file, or its start is damaged")
        length = int.from_bytes(superblock[length_offset : length_offset + 8], "little")
        trailing_bytes = file.seek(0, os.SEEK_END) - length
        if trailing_bytes < 0:
            raise ValueError(
                f"{path} is damaged: its last {-trailing_bytes:,} bytes or more are missing"
            )
        # Detect the trailer by its length, so that it is checked even if it was overwritten.
        has_trailer = trailing_bytes == len(_TRAILER_FORMAT % 0)
        if has_trailer and _compute_trailer(file, length) != file.read():
            raise ValueError(
                f"{path} is damaged: it does not match its checksum; restore it from a copy, or "
                "run the analysis again"
            )


def read_netcdf(path: Path) -> xr.Dataset:
    _check_integrity(path)
    try:
        return xr.load_dataset(path, engine="h5netcdf")
    except (OSError, KeyError, RuntimeError) as error:  # raised by h5py for a file with no trailer
        raise ValueError(f"{path} cannot be read, and may be damaged: {error}") from error
