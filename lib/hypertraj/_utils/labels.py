"""Conversion of node names to serialisable labels, and lookup of a node's label by name."""

from collections.abc import Hashable, Iterable

import numpy as np


def to_labels(names: np.ndarray) -> np.ndarray:
    """Return labels that NetCDF can store: integers if all names are, or else text."""
    if all(isinstance(name, int | np.integer) and abs(int(name)) < 2**63 for name in names):
        return names.astype(np.int64)
    labels = [str(name) for name in names]
    if len(set(labels)) < len(labels):  # such as 7 and "7"
        labels = [repr(name) for name in names]
    return np.array(labels, dtype=object)


class LabelIndex:
    """Maps node names to indices in ``labels``, which holds names or the output of :func:`to_labels`."""

    def __init__(self, labels: Iterable[Hashable]) -> None:
        labels = list(labels)
        self._index_by_name = {label: index for index, label in enumerate(labels)}
        self._index_by_text = {str(label): index for index, label in enumerate(labels)}
        self._has_only_strings = all(isinstance(label, str) for label in labels)

    def find_index(self, name: Hashable) -> int:
        """Return the index of the label for ``name``, or -1 if there is none."""
        if self._has_only_strings and repr(name) in self._index_by_text:
            return self._index_by_text[repr(name)]
        return self._index_by_name.get(name, self._index_by_text.get(str(name), -1))


def find_labels(labels: Iterable[Hashable], names: Iterable[Hashable]) -> np.ndarray:
    """Return the index in ``labels`` of each of ``names``, or -1 where there is none."""
    label_index = LabelIndex(labels)
    return np.array([label_index.find_index(name) for name in names], dtype=int)
