"""The link model: one ridge logistic regression per pair state, trained on the network's history.

The coefficients are shrunk towards a prior, which dominates when there are few events.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.special import expit, logit

from hypertraj.links.features import NetworkFeatures, PairBatch, PairState
from hypertraj.links.geometry import Geometry
from hypertraj.links.history import is_in_sorted
from hypertraj.links.task import ForecastTask

# Heuristics, chosen on the first 121 days of US Air and the first 2,600 of PGP, and scored by
# benchmarks/forecasts.py: the L2 penalties of the two stages of ``fit_log_odds``, the maximum
# number of training origins, and the sample size per stratum.
_DIRECTION_RIDGE = 500.0
_CALIBRATION_RIDGE = 3.0
_MAX_TRAINING_ORIGINS = 24
_PAIRS_PER_STRATUM = 6_000
# Added to each feature's standard deviation, so that standardising does not amplify a nearly
# constant feature. Heuristic.
_STD_OFFSET = 0.05
# Prior means of the slopes, by feature name; 0 for the others. Heuristic, scored by the same
# benchmark.
_PRIOR_SLOPES: dict[PairState, dict[str, float]] = {
    PairState.LINKED: {"log unlinked fraction": -0.7, "last in phase": 1, "fraction in phase": 1},
    PairState.LAPSED: {"log linked fraction": 1, "last in phase": 1, "fraction in phase": 1},
    PairState.UNSEEN: {"log two-step paths": 1, "log mean p": 0.3},
}


class TrainingExamples(NamedTuple):
    """Features ``x`` over (example, feature), binary labels ``y``, and sample weights."""

    x: np.ndarray
    y: np.ndarray
    weight: np.ndarray


class LogOdds(NamedTuple):
    intercept: float
    slopes: np.ndarray

    def predict_probability(self, x: np.ndarray) -> np.ndarray:
        return expit(self.intercept + x @ self.slopes)


def _compute_softplus(x: np.ndarray) -> np.ndarray:
    """Return ln(1 + e^x), about twice as quickly as ``numpy.logaddexp``."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def fit_logistic_regression(
    examples: TrainingExamples, prior_slopes: np.ndarray, ridge: float
) -> LogOdds:
    """Fit a weighted logistic regression.

    An L2 penalty of strength ``ridge`` shrinks the standardised slopes towards ``prior_slopes``. A
    pseudo-observation with label 0.5 is added at the feature mean, so that an outcome that never
    occurred gets a small positive probability.
    """
    example_count, feature_count = examples.x.shape
    if not example_count:
        return LogOdds(0.0, np.zeros(feature_count))
    feature_mean = examples.x.mean(axis=0)
    feature_scale = examples.x.std(axis=0) + _STD_OFFSET
    # The first column is for the intercept, and the last row for the pseudo-observation.
    x = np.zeros((example_count + 1, feature_count + 1), order="F")
    x[:, 0] = 1
    x[:-1, 1:] = (examples.x - feature_mean) / feature_scale
    y = np.append(examples.y, 0.5)
    weight = np.append(examples.weight, 1)
    prior_mean = np.append(0, prior_slopes * feature_scale)
    penalty = np.append(0, np.full(feature_count, ridge))

    def compute_loss_and_gradient(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = x @ coefficients
        prior_deviation = coefficients - prior_mean
        loss = (
            weight @ (_compute_softplus(log_odds) - y * log_odds) + penalty @ prior_deviation**2 / 2
        )
        return loss, (weight * (expit(log_odds) - y)) @ x + penalty * prior_deviation

    def compute_hessian(coefficients: np.ndarray) -> np.ndarray:
        p = expit(x @ coefficients)
        return (x.T * (weight * p * (1 - p))) @ x + np.diag(penalty)

    initial_coefficients = np.append(logit(np.average(y, weights=weight)), np.zeros(feature_count))
    coefficients = optimize.minimize(
        compute_loss_and_gradient,
        initial_coefficients,
        jac=True,
        hess=compute_hessian,
        method="trust-exact",
    ).x
    slopes = coefficients[1:] / feature_scale
    return LogOdds(coefficients[0] - slopes @ feature_mean, slopes)


def fit_log_odds(examples: TrainingExamples, prior_slopes: np.ndarray) -> LogOdds:
    """Fit the slopes with a strong penalty, then recalibrate their scale with a weak one."""
    direction = fit_logistic_regression(examples, prior_slopes, _DIRECTION_RIDGE).slopes
    scores = examples._replace(x=(examples.x @ direction)[:, None])
    intercept, scale = fit_logistic_regression(scores, np.ones(1), _CALIBRATION_RIDGE)
    return LogOdds(intercept, scale * direction)


def _sample_pairs(
    features: NetworkFeatures, future_link_ids: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted IDs of a stratified sample of pairs, and their sampling weights.

    ``future_link_ids`` are the pairs linked at the target time. Pairs that change are rare, so each
    combination of current state and outcome is a separate stratum.
    """
    n = len(features.nodes)
    linked_later = is_in_sorted(future_link_ids, features.seen_ids)
    strata = [
        features.seen_ids[~features.is_linked & ~linked_later],
        features.seen_ids[~features.is_linked & linked_later],
        features.seen_ids[features.is_linked & ~linked_later],
        features.seen_ids[features.is_linked & linked_later],
        future_link_ids[~is_in_sorted(features.seen_ids, future_link_ids)],
    ]
    sizes = [len(stratum) for stratum in strata]

    # Never-linked pairs are too many to enumerate, so use rejection sampling.
    i, j = np.sort(rng.integers(n, size=(2, _PAIRS_PER_STRATUM)), axis=0)
    sampled_ids = np.unique(features.encode_pairs(i, j)[i < j])
    strata.append(
        sampled_ids[
            ~is_in_sorted(features.seen_ids, sampled_ids)
            & ~is_in_sorted(future_link_ids, sampled_ids)
        ]
    )
    sizes.append(n * (n - 1) // 2 - sum(sizes))

    samples = [
        rng.choice(stratum, _PAIRS_PER_STRATUM, replace=False)
        if len(stratum) > _PAIRS_PER_STRATUM
        else stratum
        for stratum in strata
    ]
    counts = np.array([len(sample) for sample in samples])
    pair_ids = np.concatenate(samples)
    weight = (sizes / np.maximum(counts, 1)).repeat(counts)
    order = pair_ids.argsort()
    return pair_ids[order], weight[order]


def _choose_training_origins(usable_origins: np.ndarray, horizon: int) -> list[int]:
    """Return up to ``_MAX_TRAINING_ORIGINS`` evenly spaced origins from a recent window.

    The first quarter is skipped, because its history is too short. That fraction and the window
    length are heuristics, chosen with the constants above.
    """
    after_warm_up = usable_origins[len(usable_origins) // 4 :]
    recent = after_warm_up[-max(6 * horizon, 100) :]
    indices = np.linspace(0, len(recent) - 1, min(_MAX_TRAINING_ORIGINS, len(recent)))
    return recent[indices.round().astype(int)].tolist()


class LinkModel:
    """Predicts links, after training on earlier origins whose outcomes are known.

    Its probabilities are conditional on the target snapshot being non-empty.
    """

    def __init__(self, forecast_task: ForecastTask, geometry: Geometry | None, seed: int) -> None:
        history = forecast_task.select_open_history()
        horizon = forecast_task.open_horizon
        self.cycle = history.detect_cycle()
        self.features = NetworkFeatures(history, geometry, history.last_time, horizon, self.cycle)
        rng = np.random.default_rng(seed)
        examples: dict[PairState, list[TrainingExamples]] = {state: [] for state in PairState}
        for time in _choose_training_origins(forecast_task.usable_origins, horizon):
            features = NetworkFeatures(history, geometry, time, horizon, self.cycle)
            future_link_ids = features.encode_link_keys(history.get_link_keys(time + horizon))
            pair_ids, weight = _sample_pairs(features, future_link_ids, rng)
            pairs = features.select_pairs(pair_ids)
            labels = is_in_sorted(future_link_ids, pair_ids)
            for state in PairState:
                in_state = pairs.state == state
                examples[state].append(
                    TrainingExamples(
                        pairs.build_feature_matrix(state), labels[in_state], weight[in_state]
                    )
                )
        self._fits = {
            state: _fit_state_model(state, examples[state], pairs.get_feature_names(state))
            for state in PairState
        }

    def predict(self, pairs: PairBatch) -> np.ndarray:
        """Return the probability that each pair is linked."""
        probability = np.empty(len(pairs.state))
        for state, fit in self._fits.items():
            probability[pairs.state == state] = fit.predict_probability(
                pairs.build_feature_matrix(state)
            )
        return probability


def _fit_state_model(
    state: PairState, parts: list[TrainingExamples], feature_names: list[str]
) -> LogOdds:
    examples = TrainingExamples(
        x=np.concatenate([part.x for part in parts]),
        y=np.concatenate([part.y for part in parts]),
        weight=np.concatenate([part.weight for part in parts]),
    )
    prior_slopes = np.array([_PRIOR_SLOPES[state].get(name, 0) for name in feature_names])
    return fit_log_odds(examples, prior_slopes)
