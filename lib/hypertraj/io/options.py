"""The keyword arguments of ``read_temporal``, and the subset that says how to read a table."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal, NamedTuple, TypedDict


class ReadOptions(TypedDict, total=False):
    """See :func:`hypertraj.read_temporal` for the meaning of each."""

    every: str | float | timedelta | None
    window: int
    cumulative: bool
    reciprocal: bool
    min_degree: int
    largest_component: bool
    columns: str | Sequence[str | int] | None
    weight: str | int | None
    min_weight: float | None
    backbone: Literal["top-k", "disparity", "none"] | None
    backbone_k: int | None
    backbone_alpha: float | None
    project: Literal["source", "target"] | None
    time_unit: str | None
    duration_unit: str | None
    outliers: Literal["keep", "drop"] | None
    keep_unfinished: bool
    day_first: bool | None
    timezone: str | None
    separator: str | None
    encoding: str | None
    sheet: str | int | None
    category: str | None
    coordinates: bool | None


class TableOptions(NamedTuple):
    """The options that apply to one table, of timestamped links or of one graph."""

    columns: str | Sequence[str | int] | None = None
    separator: str | None = None
    encoding: str | None = None
    weight: str | int | None = None
    min_weight: float | None = None
    sheet: str | int | None = None
    project: str | None = None
    has_backbone: bool = False

    @property
    def needs_weights(self) -> bool:
        """Whether the values of the rows' weights decide which links are kept."""
        return self.project is None and (self.min_weight is not None or self.has_backbone)

    def list_columns(self) -> Sequence[str | int]:
        return self.columns.split(",") if isinstance(self.columns, str) else self.columns or ()


def parse_boolean(name: str, value: object) -> bool:
    """Convert a boolean option, which papermill or a configuration file may pass as text."""
    text = str(value).strip().lower()
    if text in ("true", "yes", "on", "1"):
        return True
    if text in ("false", "no", "off", "0") or value is None:
        return False
    raise ValueError(f"{name} must be True or False, got {value!r}")
