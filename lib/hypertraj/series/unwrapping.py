"""Phase unwrapping, relative to the previous point or to a slowly moving centre."""

import numpy as np

from hypertraj.compiled import cached
from hypertraj.coordinates import shorter_way

# Window lengths of the moving circular mean. Heuristic: the long window suppresses outliers, and
# the short one follows fast rotation. Both cases are in tests/series/estimators/test_compare.py.
_LONG_WINDOW = 21
_SHORT_WINDOW = 5


@cached()
def unwrap_rows(rows: np.ndarray, period: float) -> np.ndarray:
    """Shift each point to within ``period / 2`` of the previous non-NaN point (P1, Eq. 17)."""
    unwrapped = rows.copy()
    for row in unwrapped:
        previous = np.nan
        for t in range(len(row)):
            if np.isnan(row[t]):
                continue
            if not np.isnan(previous):
                row[t] -= period * np.rint((row[t] - previous) / period)
            previous = row[t]
    return unwrapped


def unwrap_around_centre(rows: np.ndarray, centre: np.ndarray, period: float) -> np.ndarray:
    """Shift each point to within ``period / 2`` of a moving ``centre``.

    Sequential unwrapping gains a full period when an outlier lands opposite the path and the path
    returns in the other direction. Such errors accumulate into a random walk. Here an outlier does
    not affect later points.
    """
    winding_numbers = np.rint((rows - unwrap_rows(centre, float(period))) / period)
    return rows - period * winding_numbers


def _compute_moving_mean(phasors: np.ndarray, is_observed: np.ndarray, window: int) -> np.ndarray:
    """Average the observed ``phasors`` in a centred window. Gaps must be 0, and are 0 in the result."""
    from scipy.ndimage import uniform_filter1d  # slow to import, and most callers need only Eq. 17

    observed_fraction = uniform_filter1d(is_observed.astype(np.float32), window, mode="constant")
    weight = np.divide(
        1, observed_fraction, where=is_observed, out=np.zeros_like(observed_fraction)
    )
    return uniform_filter1d(phasors, window, mode="constant") * weight


def compute_moving_circular_mean(rows: np.ndarray, period: float) -> np.ndarray:
    """Return the centred moving circular mean of each row.

    The window has ``_LONG_WINDOW`` points. It has ``_SHORT_WINDOW`` for a row that moves so fast
    that its mean resultant length in the long window is below 0.8 times that in the short one.
    """
    is_observed = ~np.isnan(rows)
    # float32 is several times faster, and accurate enough for a phase in [-π, π].
    phase = shorter_way(rows * (2 * np.pi / period)).astype(np.float32)
    phasors = np.where(is_observed, np.cos(phase) + 1j * np.sin(phase), 0)
    long_mean = _compute_moving_mean(phasors, is_observed, _LONG_WINDOW)
    short_mean = _compute_moving_mean(phasors, is_observed, _SHORT_WINDOW)
    is_fast = abs(long_mean).sum(axis=1) < 0.8 * abs(short_mean).sum(axis=1)
    return np.angle(np.where(is_fast[:, None], short_mean, long_mean)).astype(float) * (
        period / (2 * np.pi)
    )
