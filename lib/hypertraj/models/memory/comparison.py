"""``compare_kernels``: comparison of memory kernels by held-out log-likelihood."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from hypertraj._utils.checks import check_fraction
from hypertraj.models.caputo.kernel import (
    KernelModes,
    compute_exponential_mode,
    compute_power_law_modes,
)
from hypertraj.models.memory.alpha import ALPHA_GRID, build_likelihood
from hypertraj.models.memory.likelihood import (
    BATCH_COUNT,
    MIN_EVENTS,
    EventLikelihood,
    estimate_sum_variance,
    minimize_on_grid,
)
from hypertraj.temporal.network import TemporalNetwork

# Heuristics, exercised by tests/models/memory/test_comparison.py. The half-life range covers both
# limits of the exponential kernel.
_MIN_HALF_LIFE = 0.1  # in steps; only the previous step then has weight
_MAX_RELATIVE_HALF_LIFE = 1000  # in stream lengths; decay is then negligible
# Minimum effect size for rejection, in nats per event. Nearly identical kernels can differ
# significantly by less than this, even on data without decay.
_MIN_SCORE_DIFFERENCE = 0.01


def _count_training_events(likelihood: EventLikelihood, held_out: float) -> int:
    """Return the number of training events, splitting the scored events at a step boundary."""
    step = likelihood.scored_step
    first_held_out_step = step[int((1 - held_out) * (len(step) - 1))]
    train_count = int(np.searchsorted(step, first_held_out_step))
    held_out_step_count = len(np.unique(step[train_count:]))
    if min(train_count, len(step) - train_count) < MIN_EVENTS or held_out_step_count < BATCH_COUNT:
        raise ValueError(
            f"events must include at least {MIN_EVENTS} training events between nodes seen in "
            f"earlier steps, and as many held-out events in {BATCH_COUNT} or more steps, got "
            f"{train_count} training and {len(step) - train_count} held-out events "
            f"in {held_out_step_count} steps"
        )
    return train_count


def _fit_kernel_parameter(
    likelihood: EventLikelihood,
    make_kernel: Callable[[float], KernelModes],
    grid: list[float],
    train_count: int,
) -> float:
    """Return the kernel parameter that maximises the likelihood of the training events."""

    @cache
    def compute_loss(parameter: float) -> float:
        return -float(
            likelihood.compute_profile(make_kernel(parameter), train_count)
            .log_likelihoods[:train_count]
            .sum()
        )

    return minimize_on_grid(compute_loss, grid)


def compare_kernels(
    events: TemporalNetwork | ArrayLike,
    *,
    both_ends: bool = False,
    held_out: float = 1 / 3,
    level: float = 0.99,
) -> pd.DataFrame:
    """Test whether old events decay as a power of their age, exponentially, or not at all.

    Each kernel is put in the model of :func:`estimate_alpha`, and fitted to the earlier events by
    maximum likelihood. With its parameters then frozen, it predicts each step of the later events
    from all the steps before. P2 has no such test.

    Parameters
    ----------
    events : TemporalNetwork or array
        As for :func:`estimate_alpha`. The held-out events must lie in 20 or more steps.
    both_ends : bool
        Draw both ends of an event by activity, independently. In P2's model one end is uniform.
        Try this where ``k0`` comes out as 0, a sign that the preference is stronger than P2's.
    held_out : float
        The fraction of the events, at the end of the stream, that is excluded from fitting.
    level : float
        The confidence with which a kernel must trail the best to be rejected.

    Returns
    -------
    pandas.DataFrame
        Rows ``"power law"``, ``"exponential"`` and ``"none"``, with these columns:

        - ``alpha``, ``half_life`` (in steps) and ``k0``: the fitted parameters, or NaN where the
          kernel has no such parameter.
        - ``score``: the mean log-likelihood of a held-out event, in nats, over that of a uniform
          choice among the pairs.
        - ``behind``: how far the score trails the best, and ``error``, the standard error of that
          gap, from twenty batches of the held-out events.
        - ``rejected``: whether the gap is too large for chance, and above 0.01 nats, which is 1%
          in an event's probability.

        Both decaying kernels have ``"none"`` as a limit, so there is evidence of decay only if it
        is rejected. The best of three kernels need not be the true one.

    Examples
    --------
    >>> run = ht.models.ActivityModel(1000, m=20, alpha=0.4, k0=0.05).simulate(1000)
    >>> ht.models.compare_kernels(run.events)["rejected"].to_dict()
    {'power law': False, 'exponential': True, 'none': True}
    """
    check_fraction("held_out", held_out)
    check_fraction("level", level)
    likelihood = build_likelihood(events, both_ends)
    train_count = _count_training_events(likelihood, held_out)
    steps = likelihood.steps

    alpha = _fit_kernel_parameter(
        likelihood, lambda order: compute_power_law_modes(order, steps), ALPHA_GRID, train_count
    )
    log_grid = np.log(np.geomspace(_MIN_HALF_LIFE, _MAX_RELATIVE_HALF_LIFE * steps, 16)).tolist()
    half_life = math.exp(
        _fit_kernel_parameter(
            likelihood,
            lambda log_half_life: compute_exponential_mode(math.exp(log_half_life)),
            log_grid,
            train_count,
        )
    )
    profiles = {
        "power law": likelihood.compute_profile(compute_power_law_modes(alpha, steps), train_count),
        "exponential": likelihood.compute_profile(compute_exponential_mode(half_life), train_count),
        "none": likelihood.compute_profile(compute_power_law_modes(1, steps), train_count),
    }

    scores = pd.DataFrame(
        {name: profile.log_likelihoods[train_count:] for name, profile in profiles.items()}
    )
    score_differences = scores.rsub(scores[scores.mean().idxmax()], axis="index")
    standard_error = np.sqrt(score_differences.apply(estimate_sum_variance, raw=True)) / len(
        score_differences
    )
    # The test is two-sided, because the best kernel is selected from the same data.
    critical_t = special.stdtrit(BATCH_COUNT - 1, (1 + level) / 2)
    return pd.DataFrame(
        {
            "alpha": {"power law": alpha},
            "half_life": {"exponential": half_life},
            "k0": {name: profile.k0 for name, profile in profiles.items()},
            "score": scores.mean(),
            "behind": score_differences.mean(),
            "error": standard_error,
            "rejected": score_differences.mean()
            > np.maximum(critical_t * standard_error, _MIN_SCORE_DIFFERENCE),
        },
        index=pd.Index(list(profiles), name="kernel"),
    )
