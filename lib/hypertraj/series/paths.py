"""Conversion between user-supplied series and float64 arrays of shape (path, time)."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from hypertraj.series.rows import scatter_columns
from hypertraj.series.times import find_grid_indices
from hypertraj.series.unwrapping import unwrap_rows

if TYPE_CHECKING:
    import xarray as xr


class Array(Protocol):
    """An array of NumPy or xarray, or a Series or DataFrame of pandas."""

    def __array__(self) -> np.ndarray: ...


type Numbers = Array | Sequence[float]
type PathsLike = Numbers | Sequence[Numbers]
type Seed = int | Sequence[int] | np.random.Generator | None
# Result type: a DataArray for DataArray input, otherwise an ndarray, or possibly a scalar for a
# single path.
# It is Any because the type depends on the input's shape, which a type checker cannot see.
type LikePaths = Any


def _is_instance(value: object, package: str, name: str) -> bool:
    """Test for the type ``package.name`` without importing ``package``, to avoid its import time."""
    return package in sys.modules and isinstance(value, getattr(sys.modules[package], name))


def _to_float_array(values: Any) -> np.ndarray:
    """Convert ``values`` to a float64 array, with NaN for masked entries."""
    if np.iscomplexobj(values):
        raise ValueError("paths must be real numbers, not complex")
    floats: np.ndarray = np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)
    if floats.ndim == 0:
        raise ValueError(
            f"paths must be a series or an array of series, not a single number; got {values!r}"
        )
    if np.isinf(floats).any():
        raise ValueError(
            f"paths must not be infinite, got {np.isinf(floats).sum():,} infinite values; "
            "mark a missing point with NaN"
        )
    return floats


def _extract_times(index: Any) -> np.ndarray | None:
    """Return ``index`` as numbers or NumPy times if it holds dates or is named ``time``, else None."""
    pandas = sys.modules["pandas"]
    if isinstance(index, pandas.PeriodIndex):
        index = index.to_timestamp()
    elif index.inferred_type in ("date", "datetime"):
        index = pandas.to_datetime(index, utc=True)
    elif index.inferred_type == "string" and index.str.match(r"\d{4}-(0\d|1[0-2])(-|$)").all():
        index = pandas.to_datetime(index, format="ISO8601", utc=True)
    if getattr(index, "tz", None):
        index = index.tz_convert(None)
    if index.dtype.kind in "mM" or (index.name == "time" and index.dtype.kind in "iuf"):
        return index.to_numpy()
    return np.arange(len(index)) if index.name == "time" else None


def _split_values_and_times(table: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the values with time as the last axis, and the times if either axis has time labels."""
    values = table.to_numpy(float, na_value=np.nan)
    times = _extract_times(table.index)
    if times is not None or table.ndim == 1:
        return values.T, times
    return values, _extract_times(table.columns)


def _read_period_attribute(data_array: xr.DataArray) -> float | None:
    """Return ``attrs["period"]``, rejecting a stale value: xarray keeps attrs through arithmetic."""
    period = data_array.attrs.get("period")
    if period and (abs(data_array.values) > 2 * period).any():
        raise ValueError(
            f"the array has attrs['period'] = {period:g}, but its absolute values exceed two "
            "periods; if you changed their unit, pass the new period="
        )
    return period


def check_not_smoothed(tracks: xr.Dataset | xr.DataArray) -> None:
    """Raise ValueError if ``tracks`` is an output of :func:`hypertraj.smooth`."""
    if tracks.attrs.get("smoothed"):
        raise ValueError(
            "tracks must not come from ht.smooth, which averages each position with earlier and "
            "later ones, so that increments show the smoother's memory and not the network's; "
            "pass the result of ht.track, or call ht.measure_motion(net)"
        )


def is_column_vector(values: np.ndarray) -> bool:
    return values.ndim == 2 and values.shape[1] == 1 and len(values) > 1


@dataclass(frozen=True)
class Paths:
    """A batch of series, one per row. If ``period`` is set, the rows are unwrapped angles."""

    rows: np.ndarray
    shape: tuple[int, ...]  # of the input, without its time axis
    period: float | None
    times: np.ndarray | None  # None if the time axis is unlabelled
    data_array: xr.DataArray | None  # the input if it was a DataArray, with time last
    is_column_input: bool  # the input was a single path of shape (n, 1)

    @classmethod
    def from_input(cls, paths: Any, period: float | None = None) -> Self:
        """Convert ``paths``. Time is the ``time`` dimension, a time index, or else the last axis."""
        if _is_instance(paths, "xarray", "Dataset"):
            raise TypeError(
                "paths must be a single variable, such as trajectories.theta, got a Dataset"
            )
        if period is not None and not 0 < period < np.inf:
            raise ValueError(f"period must be a positive number, got {period!r}")
        data_array = None
        times = None
        if _is_instance(paths, "xarray", "DataArray"):
            if "time" not in paths.dims:
                raise ValueError(f"paths must have a 'time' dimension, got {paths.dims}")
            data_array = paths.transpose(..., "time")
            period = period or _read_period_attribute(data_array)
            times = _extract_times(data_array.get_index("time").rename("time"))
            paths = data_array.values
        elif _is_instance(paths, "pandas", "DataFrame") or _is_instance(paths, "pandas", "Series"):
            paths, times = _split_values_and_times(paths)

        floats = _to_float_array(paths)
        is_column_input = times is None and is_column_vector(floats)
        if is_column_input:
            floats = floats[:, 0]
        shape = floats.shape[:-1]
        rows = np.ascontiguousarray(floats.reshape(math.prod(shape), floats.shape[-1]))
        if period:
            rows = unwrap_rows(rows, float(period))
        return cls(rows, shape, period, times, data_array, is_column_input)

    @classmethod
    def from_unsmoothed_input(cls, paths: Any, period: float | None = None) -> Self:
        """Like :meth:`from_input`, but reject smoothed tracks, whose autocorrelation is biased."""
        batch = cls.from_input(paths, period)
        if batch.data_array is not None:
            check_not_smoothed(batch.data_array)
        return batch

    def check_time_is_last(self, min_points: int) -> None:
        """Reject probably transposed input: under ``min_points`` columns, but enough rows."""
        if self.times is None and len(self.shape) == 1:
            n_rows, n_columns = self.rows.shape
            if n_columns < min_points <= n_rows:
                raise ValueError(
                    f"time is the last axis, so paths holds {n_rows:,} paths of {n_columns} points, "
                    f"but each needs at least {min_points}; if each column is a path, pass the transpose"
                )

    @cached_property
    def grid_indices(self) -> np.ndarray:
        """The column index of each time in the result of :meth:`to_regular_grid`."""
        return (
            np.arange(self.rows.shape[1]) if self.times is None else find_grid_indices(self.times)
        )

    def to_regular_grid(self) -> np.ndarray:
        """Return the rows with one column per time step, and NaN at missing times."""
        return scatter_columns(self.rows, self.grid_indices)

    def wrap_series(self, rows: np.ndarray) -> LikePaths:
        """Give ``rows`` the input's shape and labels, without its period and sign metadata."""
        values = rows.reshape(*self.shape, rows.shape[-1])
        if self.is_column_input:
            return values[:, None]
        if self.data_array is None:
            return values
        result = self.data_array.copy(data=values)
        result.attrs.pop("period", None)
        result.encoding.pop("sign", None)
        return result

    def wrap_per_path(self, values: np.ndarray, **axes: ArrayLike) -> LikePaths:
        """Give per-path ``values`` the input's shape and labels, plus the trailing ``axes``."""
        values = values.reshape((*self.shape, *values.shape[1:]))
        if self.data_array is None:
            return values[()]
        coords = {
            name: labels
            for name, labels in self.data_array.coords.items()
            if "time" not in labels.dims
        }
        dims = (*self.data_array.dims[:-1], *axes)
        return type(self.data_array)(values, coords | axes, dims)
