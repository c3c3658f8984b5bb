"""On-disk LRU cache of embeddings, one file per entry, for resuming and repeating runs."""

import hashlib
import math
import os
import warnings
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hypertraj._utils.files import get_cache_directory, replace_atomically
from hypertraj.embedding import ALGORITHM_VERSION

# Heuristic: trades disk space for recomputation. HYPERTRAJ_CACHE_GB overrides it.
_DEFAULT_LIMIT_GB = 2
# Eviction shrinks the cache to this fraction of its limit, so that a full cache is not scanned on
# every write. Heuristic; tests/tracking/test_cache.py exercises it.
_EVICTION_TARGET_FRACTION = 0.8
_BLOCK_BYTES = 4096  # allocation unit of most file systems
_CHECKSUM_BYTES = 8


class CacheWarning(UserWarning):
    """The cache cannot be written, so the run continues without it.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("ignore", ht.CacheWarning)
    """


def compute_cache_key(links: np.ndarray, beta: float | None, seed: int) -> str:
    """Return a hash of every input of an embedding, including ``ALGORITHM_VERSION``."""
    fixed_beta = None if beta is None else float(beta)
    settings = f"{ALGORITHM_VERSION} {fixed_beta} {int(seed)} "
    return hashlib.sha256(settings.encode() + links.tobytes()).hexdigest()[:40]


def _compute_checksum(key: str, payload: bytes) -> bytes:
    return zlib.crc32(payload, zlib.crc32(key.encode())).to_bytes(_CHECKSUM_BYTES)


def _read_size_limit() -> int:
    text = os.environ.get("HYPERTRAJ_CACHE_GB") or _DEFAULT_LIMIT_GB
    with suppress(ValueError, OverflowError):
        if float(text) > 0:
            return int(float(text) * 1e9)
    raise ValueError(f"HYPERTRAJ_CACHE_GB must be a number above 0, got {text!r}")


def _count_blocks(byte_count: int) -> int:
    return math.ceil(byte_count / _BLOCK_BYTES)


class CacheEntry(NamedTuple):
    last_used: int
    size: int
    path: Path


@dataclass(frozen=True)
class EmbeddingCache:
    """A directory of entries, each a checksum followed by a float64 array.

    Concurrent runs may share the directory. When its size exceeds ``max_bytes``, the least recently
    used entries are evicted.
    """

    directory: Path
    max_bytes: int

    @classmethod
    def from_home(cls, home: Path | None = None) -> EmbeddingCache:
        """Open the cache under ``home``, which defaults to the user's cache directory."""
        return cls((home or get_cache_directory()) / "embeddings", _read_size_limit())

    @property
    def _counter_path(self) -> Path:
        """Path of a file with one byte per allocated block, so that writes need no directory scan.

        Concurrent runs can append to it without a lock.
        """
        return self.directory / ".blocks"

    def read(self, key: str) -> np.ndarray | None:
        """Return the entry for ``key``, or None if it is missing or fails its checksum."""
        path = self.directory / f"{key}.f64"
        try:
            content = path.read_bytes()
        except OSError:
            return None
        if content[:_CHECKSUM_BYTES] != _compute_checksum(key, content[_CHECKSUM_BYTES:]):
            return None
        with suppress(OSError):  # a read-only cache is still readable
            os.utime(path)
        return np.frombuffer(content, "<f8", offset=_CHECKSUM_BYTES)

    def write(self, key: str, record: np.ndarray) -> None:
        payload = record.astype("<f8").tobytes()
        content = _compute_checksum(key, payload) + payload
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
            with replace_atomically(self.directory / f"{key}.f64") as temporary:
                temporary.write_bytes(content)
            self._record_usage(_count_blocks(len(content)))
        except OSError as error:
            message = f"cannot write to the cache in {self.directory} ({error.strerror}); going on without"
            warnings.warn(message, CacheWarning, stacklevel=1)

    def _record_usage(self, block_count: int) -> None:
        """Add ``block_count`` to the usage counter, and evict entries if it exceeds the limit."""
        with self._counter_path.open("ab") as counter_file:
            is_new_counter = counter_file.tell() == 0
            counter_file.write(bytes(block_count))
            used_bytes = counter_file.tell() * _BLOCK_BYTES
        if used_bytes > self.max_bytes:
            self._evict_entries(_EVICTION_TARGET_FRACTION * self.max_bytes)
        elif is_new_counter:
            self._evict_entries(self.max_bytes)

    def _evict_entries(self, max_bytes: float) -> None:
        """Delete least recently used entries down to ``max_bytes``, and reset the usage counter."""
        entries = sorted(self.list_entries())
        used_blocks = sum(_count_blocks(entry.size) for entry in entries)
        for entry in entries:
            if used_blocks * _BLOCK_BYTES <= max_bytes:
                break
            entry.path.unlink(missing_ok=True)
            used_blocks -= _count_blocks(entry.size)
        self._counter_path.write_bytes(bytes(used_blocks))

    def list_entries(self) -> list[CacheEntry]:
        """List the entries, including temporary files left by a killed run."""
        entries = []
        for path in [*self.directory.glob("*.f64"), *self.directory.glob(".*.tmp")]:
            with suppress(FileNotFoundError):  # removed by a concurrent run
                status = path.stat()
                entries.append(CacheEntry(status.st_mtime_ns, status.st_size, path))
        return entries

    def clear(self) -> None:
        for entry in self.list_entries():
            entry.path.unlink(missing_ok=True)
        self._counter_path.unlink(missing_ok=True)
