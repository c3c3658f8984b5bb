"""``ForecastTask``: the origin, horizon and training times of a link forecast."""

import math

import numpy as np

from hypertraj._utils.checks import check_integer
from hypertraj.links.features import find_recent_nodes
from hypertraj.links.history import History, record_history
from hypertraj.temporal.calendars import find_calendar
from hypertraj.temporal.network import TemporalNetwork

# Heuristic limit on run time and memory: every pair is scored, 200 million at this limit.
MAX_NODES = 20_000


def find_usable_origins(has_links: np.ndarray, horizon: int) -> np.ndarray:
    """Return the time indices t for which snapshots t and ``t + horizon`` both have links."""
    return np.flatnonzero(has_links[:-horizon] & has_links[horizon:])


class ForecastTask:
    """A forecast from snapshot ``origin`` of ``net``, which uses no later snapshot.

    The model works in *open time*, which omits the snapshots that the calendar marks as closed, so
    that Monday follows Friday. ``open_horizon`` and ``usable_origins`` are in open time.
    """

    def __init__(self, net: TemporalNetwork, history: History, origin: int, horizon: int) -> None:
        self.net = net
        self.origin = origin
        self.horizon = horizon
        self._history = history
        past_steps = np.arange(origin + 1)
        self.has_links = history.has_links[past_steps]
        calendar = find_calendar(self.has_links, ~net.skipped[past_steps], net.times)
        self._calendar = calendar
        self._open_steps = past_steps[calendar.is_open(past_steps)]
        future_steps = origin + np.arange(1, horizon + 1)
        self.open_horizon = max(int(np.count_nonzero(calendar.is_open(future_steps))), 1)
        self.usable_origins = find_usable_origins(
            self.has_links[self._open_steps], self.open_horizon
        )
        phase = future_steps[-1] % calendar.period
        self.is_closed = bool(calendar.closed[phase])
        self.nonempty_probability = float(calendar.nonempty_probability[phase])

    def select_open_history(self) -> History:
        """Return the link history up to ``origin``, without the closed snapshots."""
        return self._history.select_steps(self._open_steps)

    def convert_cycle_to_snapshots(self, open_cycle: int) -> int:
        """Return the combined period, in snapshots, of the calendar and ``open_cycle``."""
        open_phase_count = int(np.count_nonzero(~self._calendar.closed))
        return math.lcm(open_cycle, open_phase_count) // open_phase_count * self._calendar.period

    def check_node_count(self) -> None:
        history = self.select_open_history()
        node_count = len(
            find_recent_nodes(history.get_spells_until(history.last_time), self.open_horizon)
        )
        if node_count > MAX_NODES:
            raise ValueError(
                f"link forecasts support up to {MAX_NODES:,} recently active nodes, got {node_count:,}"
            )


def build_validated_history(net: TemporalNetwork, horizon: int, horizon_count: int) -> History:
    """Return the history of ``net``, which needs links and over ``horizon_count`` horizons."""
    if not isinstance(net, TemporalNetwork):
        raise TypeError(f"net must be a TemporalNetwork, got {type(net).__name__}")
    check_integer("horizon", horizon, 1)
    total_horizon = horizon_count * horizon
    if len(net) <= total_horizon:
        raise ValueError(
            f"net must have more than {total_horizon} snapshots for horizon={horizon}, got {len(net)}"
        )
    history = record_history(net)
    if not history.has_links.any():
        contents = "none" if net.coordinates is None else "coordinates only"
        raise ValueError(f"net must have links to forecast them, but it has {contents}")
    return history


def build_forecast_task(net: TemporalNetwork, horizon: int) -> ForecastTask:
    """Return the task of forecasting from the last snapshot. All input validation is done here."""
    history = build_validated_history(net, horizon, horizon_count=1)
    forecast_task = ForecastTask(net, history, len(net) - 1, horizon)
    if not len(forecast_task.usable_origins):
        raise ValueError(
            f"no two snapshots with links are horizon={horizon} apart, so there is no training data"
        )
    forecast_task.check_node_count()
    return forecast_task
