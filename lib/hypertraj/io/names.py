"""Normalize and validate node names, and encode them as integer indices."""

import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, cast

import numpy as np

from hypertraj.io.storage import REPLACEMENT_CHARACTER, WRONG_ENCODING_MESSAGE

if TYPE_CHECKING:
    from hypertraj.io.tables.table import RowSelection


def normalize_name(name: Hashable) -> Hashable:
    """Strip whitespace, apply Unicode NFC, and replace no-break spaces. Non-strings are unchanged."""
    if not isinstance(name, str):
        return name
    return unicodedata.normalize("NFC", name.strip()).replace("\N{NO-BREAK SPACE}", " ")


def get_name_error(name: Hashable) -> str:
    """Return the error message for an invalid ``name``, or an empty string for a valid one."""
    if normalize_name(name) in (None, ""):
        return "a node's name is missing"
    if isinstance(name, str) and REPLACEMENT_CHARACTER in name:
        return f"the name {name!r} is {WRONG_ENCODING_MESSAGE}"
    if isinstance(name, str) and ("\n" in name or "\r" in name):
        return f"the name starting {name[:30]!r} contains a line break; check for an unclosed quote"
    return ""


class NameRegistry:
    """Assigns each node name one index, in order of first appearance, across any number of files."""

    def __init__(self) -> None:
        self._index_by_name: dict[Hashable, int] = {}

    @property
    def names(self) -> list[Hashable]:
        return list(self._index_by_name)

    def encode_names(self, names: Iterable[Hashable]) -> np.ndarray:
        """Return the index of each name, registering the names that are new."""
        index_by_name = self._index_by_name
        return np.array(
            [index_by_name.setdefault(name, len(index_by_name)) for name in names], np.int32
        )

    def resolve_names(self, names: Sequence[Hashable]) -> None:
        """Replace each registered name, which must be an index into ``names``, by that element."""
        self._index_by_name = {
            names[cast(int, position)]: index for position, index in self._index_by_name.items()
        }

    def encode_links(self, rows: RowSelection, *column_indices: int) -> np.ndarray:
        """Encode the two columns at ``column_indices`` as pairs of node indices."""
        import pyarrow as pa  # lazy, so that reading a plain edge list does not import it

        columns = [rows[index] for index in column_indices]
        all_integer = all(pa.types.is_integer(column.type) for column in columns)
        name_type = (
            pa.int64()
            if all_integer and pa.uint64() not in (column.type for column in columns)
            else pa.string()
        )
        links = np.empty((2, len(columns[0])), np.int32)
        if not links.size:
            return links.T
        with ThreadPoolExecutor(2) as pool:
            encoded = pool.map(
                lambda column: column.cast(name_type).dictionary_encode("encode"), columns
            )
        for column_index, column, node_indices in zip(column_indices, encoded, links, strict=True):
            names = column.chunks[-1].dictionary.to_pylist()
            for name in filter(get_name_error, names):
                rows.table.raise_row_error({column_index: name or ""}, get_name_error(name))
            name_indices = self.encode_names(map(normalize_name, names))
            # DLPack shares the buffers without importing pandas, which to_numpy would do.
            chunk_codes: list[np.ndarray] = [
                np.from_dlpack(chunk.indices) for chunk in column.chunks
            ]
            np.concatenate([name_indices.take(codes) for codes in chunk_codes], out=node_indices)
        return links.T
