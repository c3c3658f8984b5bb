"""``estimate_alpha``: maximum-likelihood estimation of the order α of the memory kernel."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, special

from hypertraj._utils.checks import check_fraction
from hypertraj.graphs import decode_links, encode_links
from hypertraj.models.caputo.kernel import compute_power_law_modes
from hypertraj.models.memory.likelihood import (
    PARAMETER_TOLERANCE,
    EventLikelihood,
    check_event_count,
    estimate_sum_variance,
    minimize_on_grid,
)
from hypertraj.temporal.network import TemporalNetwork

# Heuristics, exercised by tests/models/memory/test_alpha.py and benchmarks/memory.py. The loss may
# have several local minima: a finer grid misses fewer, at one evaluation per point.
ALPHA_GRID: list[float] = np.linspace(0.01, 1, 8).tolist()
_ALPHA_DIFFERENCE_STEP = 0.005  # backward-difference step; less than the minimum α of the grid


class AlphaFit(NamedTuple):
    """The result of :func:`estimate_alpha`.

    Attributes
    ----------
    alpha : float
        The estimate of the order.
    low, high : float
        The ends of its interval.
    k0 : float
        The activity that nodes start with.
    gain : float
        The log-likelihood per event, in nats, over that of α = 1.
    n_events : int
        How many events were scored.

    Examples
    --------
    >>> run = ht.models.ActivityModel(300, alpha=0.5, k0=0.1).simulate(300)
    >>> fit = ht.models.estimate_alpha(run.events)
    >>> fit.low < fit.alpha < fit.high
    True
    """

    alpha: float
    low: float
    high: float
    k0: float
    gain: float
    n_events: int


def link_events(net: TemporalNetwork, *, new_links: bool | None = None) -> NDArray[np.int64]:
    """List a network's links as events, for :func:`estimate_alpha`.

    Parameters
    ----------
    net : TemporalNetwork
        The network. Its skipped snapshots are ignored.
    new_links : bool, optional
        Count a link only if the snapshot before lacked it. That is the default for cumulative and
        windowed networks, whose snapshots repeat old events.

    Returns
    -------
    ndarray
        Rows of step, source and target. Nodes are given by their indices in ``net.nodes``.

    Examples
    --------
    >>> snapshots = np.array([[[0, 1]], [[0, 1]], [[1, 2]]])
    >>> net = ht.TemporalNetwork.from_snapshots("abc", snapshots)
    >>> ht.models.link_events(net, new_links=True).tolist()
    [[0, 0, 1], [2, 1, 2]]
    """
    if new_links is None:
        new_links = bool(net.attrs.get("cumulative")) or net.attrs.get("window", 1) > 1
    events = [np.empty((0, 3), np.int64)]
    previous_keys = np.empty(0, np.int64)
    event_count = 0
    for step in np.flatnonzero(~net.skipped).tolist():
        current_keys = encode_links(net.links(step))
        keys = (
            np.setdiff1d(current_keys, previous_keys, assume_unique=True)
            if new_links
            else current_keys
        )
        event_count += len(keys)
        check_event_count(event_count)
        events.append(np.column_stack([np.full(len(keys), step), decode_links(keys)]))
        previous_keys = current_keys
    return np.concatenate(events)


def build_likelihood(
    events: TemporalNetwork | ArrayLike, both_ends: bool = False
) -> EventLikelihood:
    if isinstance(events, TemporalNetwork):
        events = link_events(events)
    return EventLikelihood(np.asarray(events), both_ends)


def _estimate_variance_inflation(likelihood: EventLikelihood, alpha: float) -> float:
    """Return the score's variance inflation factor, at least 1, relative to independent events."""
    profile = likelihood.compute_profile(compute_power_law_modes(alpha, likelihood.steps))
    shifted_profile = likelihood.compute_profile(
        compute_power_law_modes(alpha - _ALPHA_DIFFERENCE_STEP, likelihood.steps)
    )
    score = profile.log_likelihoods - shifted_profile.log_likelihoods
    independent_variance = len(score) * score.var()
    if not independent_variance:
        return 1.0
    return max(1.0, estimate_sum_variance(score) / independent_variance)


def _find_interval_bound(
    compute_excess_loss: Callable[[float], float], candidates: list[float]
) -> float:
    """Return the α furthest from the estimate whose excess loss is at most 0.

    ``candidates`` lie on one side of the estimate, ordered from the furthest to the estimate
    itself.
    """
    index = next(index for index, alpha in enumerate(candidates) if compute_excess_loss(alpha) <= 0)
    if index == 0:
        return candidates[0]
    return optimize.brentq(
        compute_excess_loss, candidates[index - 1], candidates[index], xtol=PARAMETER_TOLERANCE
    )


def estimate_alpha(events: TemporalNetwork | ArrayLike, *, level: float = 0.95) -> AlphaFit:
    r"""Fit the order α of :class:`ActivityModel` to a stream of events. P2 has no such method.

    One end of an event is uniform and the other follows effective activity, so whichever was the
    source, the pair (i, j) has a probability proportional to :math:`\bar k_i + \bar k_j`. Only
    events between nodes that were seen in earlier steps are scored, so the number of nodes need not
    be known or fixed. All nodes share one starting activity, which is fitted too.

    Parameters
    ----------
    events : TemporalNetwork or array
        Rows of integers (step, source, target), or a network for :func:`link_events`. At most
        20 million events, 2 million nodes and 200,000 steps. The estimate depends on the length of
        a step.
    level : float
        The coverage of the interval.

    Returns
    -------
    AlphaFit
        α lies in [0.01, 1]. The interval comes from the profile likelihood, widened if the score
        varies more between twenty consecutive batches of events than the model allows. It does not
        validate the model: permanent differences between nodes raise α, and bursts lower it.

    Examples
    --------
    >>> run = ht.models.ActivityModel(1000, alpha=0.6, k0=0.1).simulate(5000)
    >>> round(ht.models.estimate_alpha(run.events).alpha, 1)
    0.6
    """
    check_fraction("level", level)
    likelihood = build_likelihood(events)

    @cache
    def compute_loss(alpha: float) -> float:
        return -float(
            likelihood.compute_profile(
                compute_power_law_modes(alpha, likelihood.steps)
            ).log_likelihoods.sum()
        )

    best_alpha = minimize_on_grid(compute_loss, ALPHA_GRID)
    chi_squared = special.chdtri(1, 1 - level)
    max_loss = (
        compute_loss(best_alpha)
        + _estimate_variance_inflation(likelihood, best_alpha) * chi_squared / 2
    )

    def compute_excess_loss(alpha: float) -> float:
        return compute_loss(alpha) - max_loss

    lower_grid = [alpha for alpha in ALPHA_GRID if alpha < best_alpha]
    upper_grid = [alpha for alpha in reversed(ALPHA_GRID) if alpha > best_alpha]
    profile = likelihood.compute_profile(compute_power_law_modes(best_alpha, likelihood.steps))
    n_events = len(profile.log_likelihoods)
    return AlphaFit(
        alpha=best_alpha,
        low=_find_interval_bound(compute_excess_loss, [*lower_grid, best_alpha]),
        high=_find_interval_bound(compute_excess_loss, [*upper_grid, best_alpha]),
        k0=profile.k0,
        gain=(compute_loss(1.0) - compute_loss(best_alpha)) / n_events,
        n_events=n_events,
    )
