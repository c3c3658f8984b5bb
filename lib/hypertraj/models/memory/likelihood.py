"""The likelihood of an event stream under the activity model, for a given memory kernel."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import fft, optimize

from hypertraj.compiled import cached
from hypertraj.models.caputo.kernel import KernelModes
from hypertraj.temporal.network import MAX_SNAPSHOTS

# Heuristic minimum sample size for a fit. tests/models/memory/test_alpha.py checks the error.
MIN_EVENTS = 50
# Resource limits, chosen rather than measured: memory is linear in events and in nodes.
MAX_EVENTS = 20_000_000
MAX_NODES = 2_000_000
# The constants below are heuristics, exercised by tests/models/memory/test_alpha.py and
# benchmarks/memory.py. The search range for ln k0 covers k0 from about 1e-6 to 7e7.
_LOG_K0_BOUNDS = (-14, 18)
# Batches in the batch-means variance. More give a less noisy estimate, but shorter batches miss
# long-range correlation.
BATCH_COUNT = 20
# Absolute tolerance of a fitted parameter, which trades accuracy for likelihood evaluations.
PARAMETER_TOLERANCE = 1e-4


def check_event_count(count: int) -> None:
    if count > MAX_EVENTS:
        raise ValueError(f"events must have at most {MAX_EVENTS:,} rows, got at least {count:,}")


def _check_events(events: np.ndarray) -> None:
    if events.ndim != 2 or events.shape[1] != 3 or events.dtype.kind not in "iu":
        raise ValueError(
            "events must be rows of three integers (step, source, target), "
            f"got shape {events.shape} and dtype {events.dtype}"
        )
    check_event_count(len(events))
    step = events[:, 0]
    if len(events) and int(step.max()) - int(step.min()) >= MAX_SNAPSHOTS:
        raise ValueError(
            f"events must span at most {MAX_SNAPSHOTS:,} steps, "
            f"got steps {step.min()} to {step.max()}; use longer steps"
        )


@cached(fastmath=True)
def _compute_endpoint_activity(
    step: np.ndarray,
    endpoints: np.ndarray,
    node_count: int,
    amplitudes: np.ndarray,
    powers: np.ndarray,
) -> np.ndarray:
    """Return Σ b L, the activity from past events, for both endpoints of each event.

    A node's mode sums are decayed lazily, only when the node takes part in an event.
    """
    mode_sums = np.zeros((node_count, len(amplitudes)))
    last_step = np.full(node_count, -1, np.int64)
    last_step_counts = np.zeros(node_count)
    activity = np.zeros(node_count)
    endpoint_activity = np.empty((len(step), 2))
    for event in range(len(step)):
        for endpoint in range(2):
            node = endpoints[event, endpoint]
            elapsed_steps = step[event] - last_step[node]
            if elapsed_steps > 0:
                total = 0.0
                count = last_step_counts[node]
                for mode in range(len(amplitudes)):
                    decayed_sum = (
                        mode_sums[node, mode] * powers[elapsed_steps, mode]
                        + count * powers[elapsed_steps - 1, mode]
                    )
                    mode_sums[node, mode] = decayed_sum
                    total += amplitudes[mode] * decayed_sum
                activity[node] = total
                last_step_counts[node] = 0
                last_step[node] = step[event]
            endpoint_activity[event, endpoint] = activity[node]
            last_step_counts[node] += 1
    return endpoint_activity


def _convolve_fft(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    # Importing scipy.signal for its fftconvolve takes longer than a typical fit.
    length = len(a) + len(b) - 1
    fft_size = fft.next_fast_len(length, real=True)
    return fft.irfft(fft.rfft(a, fft_size) * fft.rfft(b, fft_size), fft_size)[:length]


def minimize_on_grid(loss: Callable[[float], float], grid: list[float]) -> float:
    """Minimise ``loss`` over ``grid``, then refine by Brent's method between the adjacent points."""
    grid_minimum = min(grid, key=loss)
    index = grid.index(grid_minimum)
    lower_bound = grid[max(index - 1, 0)]
    upper_bound = grid[min(index + 1, len(grid) - 1)]
    refined = optimize.minimize_scalar(
        loss, bounds=(lower_bound, upper_bound), options={"xatol": PARAMETER_TOLERANCE}
    )
    return min(grid_minimum, float(refined.x), key=loss)


def estimate_sum_variance(values: np.ndarray) -> float:
    """Estimate the variance of ``values.sum()`` by batch means, to allow for autocorrelation."""
    batches = np.array_split(values - values.mean(), BATCH_COUNT)
    batch_sums = np.array([batch.sum() for batch in batches])
    return float(batch_sums @ batch_sums) * BATCH_COUNT / (BATCH_COUNT - 1)


class LikelihoodProfile(NamedTuple):
    """The log-likelihood of each scored event, at the maximum-likelihood initial activity ``k0``."""

    log_likelihoods: np.ndarray
    k0: float


class EventLikelihood:
    """The probability of each event's pair, among the pairs of nodes seen in earlier steps.

    It is expressed as a ratio to the probability under a uniform choice among those pairs. In P2's
    model one endpoint is sampled by activity and the other uniformly; with ``both_ends``, both are
    sampled by activity.
    """

    def __init__(self, events: np.ndarray, both_ends: bool = False) -> None:
        _check_events(events)
        events = events[np.argsort(events[:, 0], kind="stable")]
        step = events[:, 0].astype(np.int64)
        step -= step[:1]
        _, first_occurrence, endpoints = np.unique(
            events[:, 1:].ravel(), return_index=True, return_inverse=True
        )
        if len(first_occurrence) > MAX_NODES:
            raise ValueError(
                f"events must have at most {MAX_NODES:,} nodes, got {len(first_occurrence):,}"
            )
        endpoints = endpoints.reshape(-1, 2)
        first_step = step[first_occurrence // 2]
        are_both_seen = first_step[endpoints].max(axis=1) < step
        is_scored = are_both_seen & (endpoints[:, 0] != endpoints[:, 1])
        if (scored_count := np.count_nonzero(is_scored)) < MIN_EVENTS:
            raise ValueError(
                f"events must include at least {MIN_EVENTS} between nodes seen in earlier steps, "
                f"got {scored_count}"
            )
        self._both_ends = both_ends
        self._step = step
        self._endpoints = endpoints
        self._is_scored = is_scored
        self._node_count = len(first_step)
        self.steps = int(step[-1]) + 1
        self._endpoints_per_step = 2.0 * np.bincount(step)
        # The first step has no history, so index 0 of these two refers to the second step.
        self._seen_node_counts = np.searchsorted(np.sort(first_step), np.arange(1, self.steps))
        self.scored_step = step[is_scored] - 1

    def compute_profile(
        self, kernel: KernelModes, train_count: int | None = None
    ) -> LikelihoodProfile:
        """Score every event, with k0 fitted to the first ``train_count`` events (default: all)."""
        powers = kernel.compute_powers(np.arange(self.steps + 1))
        endpoint_activity = _compute_endpoint_activity(
            self._step, self._endpoints, self._node_count, kernel.step_amplitudes, powers
        )[self._is_scored]
        # One column per endpoint sampled by activity. With one column, average over which it was.
        sampled_activity = (
            endpoint_activity if self._both_ends else endpoint_activity.mean(axis=1, keepdims=True)
        )
        total_activity = _convolve_fft(self._endpoints_per_step, powers @ kernel.step_amplitudes)[
            : self.steps - 1
        ]
        mean_activity = total_activity / self._seen_node_counts
        draws_per_step = sampled_activity.shape[1] * np.bincount(
            self.scored_step[:train_count], minlength=len(mean_activity)
        )

        def compute_loss(log_k0: float) -> float:
            k0 = np.exp(log_k0)
            return (
                draws_per_step @ np.log(k0 + mean_activity)
                - np.log(k0 + sampled_activity[:train_count]).sum()
            )

        optimum = optimize.minimize_scalar(
            compute_loss, bounds=_LOG_K0_BOUNDS, options={"xatol": PARAMETER_TOLERANCE}
        )
        k0 = float(np.exp(optimum.x))
        ratios = (k0 + sampled_activity) / (k0 + mean_activity[self.scored_step, np.newaxis])
        return LikelihoodProfile(np.log(ratios).sum(axis=1), k0)
