"""Cycle detection, such as of a weekly timetable, from the periodogram of node increments."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage, special

from hypertraj.temporal.link_histories import LinkHistories

# Heuristics that trade missed cycles against spurious ones and run time.
# tests/motion/test_measure_motion.py exercises them.
_MIN_REPEATS = 3
_FALSE_POSITIVE_RATE = 1e-4  # family-wise, with a Bonferroni correction over frequencies
_MIN_PEAK_RATIO = 2.0  # peak power over background power
_BACKGROUND_BINS = 21  # width of the median filter
_MAX_HARMONIC = 4
_MAX_NODES = 300
_MAX_CANDIDATE_PERIODS = 32  # per spectral line


class SpectralLine(NamedTuple):
    """A spectral peak at ``harmonic / period`` cycles per snapshot."""

    period: int
    harmonic: int
    peak_ratio: float


def _compute_node_increments(
    histories: LinkHistories, nodes: np.ndarray, side_weights: np.ndarray
) -> np.ndarray:
    """Return the centred increments of the weighted degrees, with shape (node, coordinate, time)."""
    increments = np.zeros((len(nodes), 2, len(histories.observed)), np.float32)
    for coordinate, weight in enumerate((None, side_weights)):
        gains, losses = histories.count_changes(nodes, weight)
        increments[:, coordinate, histories.observed] = gains - losses
    increments = increments[:, :, np.argmax(histories.observed) + 1 :]
    return increments - increments.mean(axis=2, keepdims=True)


def _compute_peak_threshold(peak_ratio: np.ndarray, series_count: int) -> float:
    """Return the critical value of ``peak_ratio`` under the null hypothesis of no cycle.

    A mean of periodograms is gamma distributed. The shape parameter is the effective number of
    independent series, which is below ``series_count`` and is estimated from the quartiles.
    """
    shapes = np.geomspace(1, series_count, 100)
    quartile_ratios = special.gammaincinv(shapes, 0.75) / special.gammaincinv(shapes, 0.25)
    low, high = np.quantile(peak_ratio, [0.25, 0.75])
    shape = shapes[np.abs(quartile_ratios * low - high).argmin()]
    # The background is a median, whose variance is about that of a mean of half as many bins.
    critical_value = special.fdtri(
        2 * shape, _BACKGROUND_BINS * shape, 1 - _FALSE_POSITIVE_RATE / len(peak_ratio)
    )
    return max(critical_value * shape / special.gammaincinv(shape, 0.5), _MIN_PEAK_RATIO)


def _select_period(series: np.ndarray, periods: np.ndarray, harmonic: int) -> int:
    """Return the period whose harmonic has the most power."""
    periods = periods[:: math.ceil(len(periods) / _MAX_CANDIDATE_PERIODS)]
    phase = 2 * np.pi * harmonic * np.arange(series.shape[1])[:, None] / periods
    power = (series @ np.cos(phase)) ** 2 + (series @ np.sin(phase)) ** 2
    return int(periods[power.sum(axis=0).argmax()])


def _detect_lines(series: np.ndarray) -> list[SpectralLine]:
    """Return the significant peaks in the mean periodogram of the rows of ``series``."""
    series = series[series.std(axis=1) > 1e-6]
    if not len(series):
        return []
    series = series / series.std(axis=1, keepdims=True)
    length = series.shape[1]
    power = (np.abs(np.fft.rfft(series)[:, 1:]) ** 2).mean(axis=0)
    background = ndimage.median_filter(
        np.pad(power, (0, _BACKGROUND_BINS), "reflect"), _BACKGROUND_BINS, mode="nearest"
    )
    peak_ratio = power / np.maximum(background[: len(power)], 1e-6 * power.mean())
    peaks = (peak_ratio > _compute_peak_threshold(peak_ratio, len(series))) & (
        power == ndimage.maximum_filter1d(power, 3)
    )

    if len(series) == 1:
        peaks[: _BACKGROUND_BINS // 2] = False  # one series is too noisy to give a background there

    periods = np.arange(2, length // _MIN_REPEATS + 2)
    lines = []
    for frequency_bin in np.flatnonzero(peaks) + 1:
        for harmonic in range(1, _MAX_HARMONIC + 1):
            candidates = periods[np.abs(harmonic * length / periods - frequency_bin) < 0.75]
            if len(candidates):
                period = _select_period(series, candidates, harmonic)
                lines.append(SpectralLine(period, harmonic, peak_ratio[frequency_bin - 1]))
                break
    return lines


def find_spectral_lines(histories: LinkHistories, side_weights: np.ndarray) -> list[SpectralLine]:
    """Find the spectral lines of the total activity and of the node residuals, strongest first."""
    change_counts = histories.sum_at_nodes(np.diff(histories.offsets))
    most_active = np.argsort(-change_counts, kind="stable")[:_MAX_NODES]
    increments = _compute_node_increments(histories, most_active, side_weights)
    increments = increments.reshape(-1, increments.shape[2])
    activity = np.zeros(len(histories.observed))
    activity[histories.observed] = histories.activity
    activity_increments = np.diff(activity)[None, -increments.shape[1] :]
    activity_increments -= activity_increments.mean()
    residuals = increments - increments @ np.linalg.pinv(activity_increments) @ activity_increments
    return sorted(
        _detect_lines(activity_increments) + _detect_lines(residuals),
        key=lambda line: -line.peak_ratio,
    )


def build_known_lines(periods: Sequence[int]) -> list[SpectralLine]:
    """Return the first harmonics of user-supplied ``periods``."""
    return [
        SpectralLine(period, harmonic, math.inf)
        for period in periods
        for harmonic in range(1, min(_MAX_HARMONIC, period // 2 + 1))
    ]


def list_fundamental_periods(
    lines: list[SpectralLine], known_periods: Sequence[int] = ()
) -> tuple[int, ...]:
    """Return ``known_periods``, the strongest period, and those that divide no longer period."""
    periods = list(dict.fromkeys(line.period for line in lines))
    longer_multiples = {
        period: [
            candidate for candidate in periods if candidate > period and candidate % period == 0
        ]
        for period in periods
    }
    fundamentals = {
        period for period in periods if period == periods[0] or not longer_multiples[period]
    }
    return tuple(sorted(fundamentals.union(known_periods)))


def find_common_period(lines: list[SpectralLine], max_length: int) -> int:
    """Return the least common multiple of the periods that fit in ``max_length``, strongest first."""
    block = 1
    for line in lines:
        if math.lcm(block, line.period) <= max_length:
            block = math.lcm(block, line.period)
    return block


def compute_recurring_fractions(
    histories: LinkHistories, nodes: np.ndarray, side_weights: np.ndarray, periods: tuple[int, ...]
) -> np.ndarray:
    """Return the autocorrelation of the increments at a lag of one cycle, by (node, coordinate).

    Of several ``periods``, the one with the highest mean autocorrelation is used.
    """
    if not periods:
        return np.zeros((len(nodes), 2))
    batches = []
    for batch in histories.split_into_batches(nodes):
        increments = _compute_node_increments(histories, batch, side_weights)
        mean_square = (increments**2).mean(axis=2, dtype=float)
        autocovariances = [
            (increments[:, :, lag:] * increments[:, :, :-lag]).mean(axis=2) for lag in periods
        ]
        batches.append(autocovariances / np.where(mean_square > 0, mean_square, np.inf))
    fractions = np.concatenate(batches, axis=1)
    return fractions[fractions.mean(axis=(1, 2)).argmax()]
