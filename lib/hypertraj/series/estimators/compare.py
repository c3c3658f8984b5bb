"""``compare_models``: selection of a path's motion model by the Bayesian information criterion."""

from typing import NamedTuple

import numpy as np

from hypertraj.series.estimators.hurst import MIN_POINTS_FOR_EXPONENT
from hypertraj.series.estimators.motion_models import (
    HURST_GRID,
    MODELS,
    N_MIXTURES,
    MotionFits,
    fit_motions,
    quantize_lengths,
)
from hypertraj.series.paths import LikePaths, Paths, PathsLike
from hypertraj.series.rows import compact_rows, count_points, iter_batch_slices, rescale_rows
from hypertraj.series.unwrapping import compute_moving_circular_mean, unwrap_around_centre

CANNOT_TELL = "cannot tell"
# Heuristic: misclassification becomes more frequent on shorter paths.
# tests/series/estimators/test_compare.py bounds its rate at 120 and at 1,000 points.
MIN_POINTS_TO_COMPARE = 100
# Log-likelihood margin that a verdict needs: odds of exp(2), about 7 to 1. Heuristic: it trades
# wrong verdicts against "cannot tell". The same test file bounds the rates.
_MIN_SCORE_MARGIN = 2.0


class Comparison(NamedTuple):
    """The result of :func:`hypertraj.series.compare_models`, for each path.

    Attributes
    ----------
    verdict : str, ndarray or DataArray
        A model's name, or "cannot tell". That is always the answer for a constant path, and for one
        of fewer than 100 points.
    h, h_error : float, ndarray or DataArray
        The H of fBm plus noise, in steps of 0.02, and its root mean square error by the likelihood.
        Both are NaN unless the fixed-point model scores at least 2 below the best model.
    scores : ndarray or DataArray
        With a last axis ``model``, relative to the best model, which scores 0.

    Examples
    --------
    >>> comparison = ht.series.compare_models(np.random.default_rng(0).normal(size=1000))
    >>> print(comparison.verdict, comparison.h, comparison.scores.shape)
    fixed point + noise nan (7,)
    """

    verdict: LikePaths
    h: LikePaths
    h_error: LikePaths
    scores: LikePaths


def _fit_paths(batch: Paths, n_points: np.ndarray) -> MotionFits:
    """Fit every path with at least ``MIN_POINTS_TO_COMPARE`` points, after removing its gaps."""
    by_model = np.full((len(n_points), len(MODELS)), np.nan)
    by_hurst = np.full((len(n_points), len(HURST_GRID)), np.nan)
    eligible_rows = np.flatnonzero(n_points >= MIN_POINTS_TO_COMPARE)
    n_times = int(np.count_nonzero(~np.isnan(batch.rows).all(axis=0)))
    lengths = quantize_lengths(n_points[eligible_rows], n_times)
    for length in np.unique(lengths).tolist():
        group_rows = eligible_rows[lengths == length]
        for batch_slice in iter_batch_slices(len(group_rows), max(length, N_MIXTURES)):
            row_indices = group_rows[batch_slice]
            rows = compact_rows(batch.rows[row_indices])[:, : n_points[row_indices].max()]
            if batch.period:
                rows = unwrap_around_centre(
                    rows, compute_moving_circular_mean(rows, batch.period), batch.period
                )
            scaled = rescale_rows(rows).rows
            by_model[row_indices], by_hurst[row_indices] = fit_motions(
                scaled, n_points[row_indices], length
            )
    return MotionFits(by_model, by_hurst)


def _select_models(scores: np.ndarray, log_likelihood: np.ndarray) -> np.ndarray:
    """Return each path's best model, or ``CANNOT_TELL`` if another family scores nearly as high."""
    names = np.array(list(MODELS))
    families = np.array([model.family for model in MODELS.values()])
    best_model = scores.argmax(axis=1)
    is_other_family = families != families[best_model, None]

    def compute_margin(values: np.ndarray) -> np.ndarray:
        best_value = values[np.arange(len(best_model)), best_model]
        return best_value - values.max(axis=1, where=is_other_family, initial=-np.inf)

    is_decisive = compute_margin(scores) >= _MIN_SCORE_MARGIN
    is_fbm_by_penalty_only = (families[best_model] == "fBm") & (compute_margin(log_likelihood) < 0)
    return np.where(is_decisive & ~is_fbm_by_penalty_only, names[best_model], CANNOT_TELL).astype(
        object
    )


def _compute_hurst_rmse(h: np.ndarray, by_hurst: np.ndarray) -> np.ndarray:
    """Return the likelihood-weighted root mean square deviation of ``HURST_GRID`` from ``h``."""
    weight = np.exp(by_hurst - by_hurst.max(axis=1, keepdims=True))
    squared_errors = (HURST_GRID - h[:, None]) ** 2
    return np.sqrt((weight * squared_errors).sum(axis=1) / weight.sum(axis=1))


def compare_models(paths: PathsLike, *, period: float | None = None) -> Comparison:
    """Compare, by likelihood, the motion models that can all give a low Hurst exponent.

    There are four families: a fixed point, a random walk, AR(1), which reverts to a fixed mean, and
    fBm. The first is observed with white noise, and the others with and without. Only fBm has
    memory at every time scale. A model's score is its maximum log-likelihood, minus ln(n) / 2 for
    each parameter other than the scale (Schwarz's Bayesian information criterion). The verdict is
    the best model if its score exceeds every other family's by 2, which is odds of 7 to 1, and
    otherwise "cannot tell". fBm is the strongest claim, so it must also have a higher likelihood
    than the other families before that penalty.

    The likelihood is Gaussian, and treats the path's discrete cosine transform coefficients as
    independent. Gaps are removed, which leaves white noise and a random walk in their families.
    Paths with gaps share the models' spectra with others up to 10% longer or shorter, which can
    change a marginal verdict. No model has a cycle or a drift: a linear trend is classified as fBm
    with H near 1. A mixture of many AR(1) processes can be classified as fBm too.

    Parameters
    ----------
    paths, period : array_like, float
        As for :func:`hypertraj.hurst`. Angles are unwrapped around their moving mean, so that an
        outlier does not add a period.

    Returns
    -------
    Comparison
        For each path the ``verdict``; ``h``, allowing for noise, and ``h_error``; and the models'
        ``scores``.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> noisy_walk = rng.normal(size=20_000).cumsum() + rng.normal(0, 3, 20_000)
    >>> comparison = ht.series.compare_models(noisy_walk)
    >>> print(comparison.verdict, comparison.h.round(1))
    walk + noise 0.5
    """
    batch = Paths.from_unsmoothed_input(paths, period)
    batch.check_time_is_last(MIN_POINTS_FOR_EXPONENT)
    n_points = count_points(batch.rows)
    fits = _fit_paths(batch, n_points)

    parameter_counts = [model.parameter_count for model in MODELS.values()]
    scores = fits.by_model - np.outer(np.log(n_points.clip(1)) / 2, parameter_counts)
    scores -= scores.max(axis=1, keepdims=True)
    is_moving = scores[:, list(MODELS).index("fixed point + noise")] <= -_MIN_SCORE_MARGIN
    h = np.where(is_moving, HURST_GRID[fits.by_hurst.argmax(axis=1)], np.nan)
    return Comparison(
        verdict=batch.wrap_per_path(_select_models(scores, fits.by_model)),
        h=batch.wrap_per_path(h),
        h_error=batch.wrap_per_path(_compute_hurst_rmse(h, fits.by_hurst)),
        scores=batch.wrap_per_path(scores, model=list(MODELS)),
    )
