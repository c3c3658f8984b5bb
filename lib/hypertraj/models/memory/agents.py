"""Array routines that sample the events of P2's model and accumulate them into activity."""

import numpy as np

from hypertraj.compiled import cached
from hypertraj.models.caputo.kernel import fractional_time
from hypertraj.models.caputo.solve import solve_caputo

_SOURCE = 0
_TARGET = 1


@cached()
def _fill_event_pairs(
    pairs: np.ndarray,
    cumulative_k0: np.ndarray,
    population: np.ndarray,
    total_event_activity: np.ndarray,
    alpha: float,
    rng: np.random.Generator,
) -> None:
    """Fill ``pairs`` with each event's source and target, without computing any activity.

    Activity is a sum over the initial values and the endpoints of past events. Sampling one term of
    that sum by its weight, and taking its node, samples a node by its activity. The weights of ages
    below a sum to a multiple of a^α, so the age is drawn by inverse transform sampling.
    """
    steps, m, _ = pairs.shape
    for step in range(steps):
        node_count = population[step]
        total_k0 = cumulative_k0[node_count - 1]
        for event in range(m):
            pairs[step, event, _SOURCE] = int(rng.random() * node_count)
            mass = rng.random() * (total_k0 + total_event_activity[step])
            if mass < total_k0 or step == 0:
                target = np.searchsorted(cumulative_k0[: node_count - 1], mass, side="right")
            else:
                age = min(int(step * rng.random() ** (1 / alpha)), step - 1)
                past_event, endpoint = divmod(int(rng.random() * 2 * m), 2)
                target = pairs[step - 1 - age, past_event, endpoint]
            pairs[step, event, _TARGET] = target


def sample_events(
    k0: np.ndarray, population: np.ndarray, m: int, alpha: float, rng: np.random.Generator
) -> np.ndarray:
    """Return the source and target of each event, with shape ``(steps, m, 2)``.

    ``k0`` has an entry for every node that is ever born, and ``population`` one for each step.
    """
    steps = len(population)
    pairs = np.empty((steps, m, 2), np.int32)
    total_event_activity = 2 * m * fractional_time(np.arange(steps), alpha)
    _fill_event_pairs(pairs, k0.cumsum(), population, total_event_activity, float(alpha), rng)
    return pairs


def compute_effective_activity(
    pairs: np.ndarray, k0: np.ndarray, alpha: float, nodes: np.ndarray
) -> np.ndarray:
    """Apply Eq. 9, with the events of several runs in place of their expected rates.

    ``pairs`` has shape (run, step, event, endpoint), and the result (run, time, selected node).
    """
    runs, steps = pairs.shape[:2]
    # Endpoints are counted in a table with a row per run and a column per selected node.
    unique_nodes, selected_columns = np.unique(nodes, return_inverse=True)
    column_count = len(unique_nodes) + 1  # the last column collects all other nodes
    node_columns = np.full(len(k0), column_count - 1)
    node_columns[unique_nodes] = np.arange(len(unique_nodes))
    row_starts = column_count * np.arange(runs)[:, None]
    selected_cells = (row_starts + selected_columns).ravel()

    def count_endpoints(time: float, _: np.ndarray) -> np.ndarray:
        step = min(int(time), steps - 1)
        cells = row_starts + node_columns[pairs[:, step]].reshape(runs, -1)
        return np.bincount(cells.ravel(), minlength=runs * column_count)[selected_cells]

    times = np.arange(steps + 1)
    values = solve_caputo(
        count_endpoints, np.tile(k0[nodes], runs), alpha, times, method="predictor"
    )
    return values.reshape(len(times), runs, len(nodes)).swapaxes(0, 1)
