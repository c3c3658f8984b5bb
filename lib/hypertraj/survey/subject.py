"""The input of a measurement: a network's links, its tracks, and P1's settings for it."""

from dataclasses import dataclass
from functools import cached_property

import xarray as xr

from hypertraj.chapter.data import Data
from hypertraj.datasets import CATALOGUE
from hypertraj.survey.published import ALPHA, MAX_LAG, THETA_ALPHA_BY_NETWORK
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.tracking.independent import track


@dataclass(frozen=True)
class Subject:
    """A network whose data and tracks are computed lazily, and cached."""

    data: Data
    seed: int = 0
    jobs: int = -1

    @property
    def net(self) -> TemporalNetwork:
        return self.data.net

    @cached_property
    def trajectories(self) -> xr.Dataset:
        """The tracks of all nodes, by P1's pipeline."""
        return track(self.net, seed=self.seed, jobs=self.jobs)

    @property
    def max_lag(self) -> int:
        """The largest lag of the estimator of H (App. D)."""
        entry = CATALOGUE.get(self.data.source)
        if entry and self.data.stands_for:  # known without the data
            return entry.max_lag or MAX_LAG
        return self.net.attrs.get("max_lag", MAX_LAG)

    def alpha(self, coordinate: str) -> float:
        """The α of a coordinate's trend (App. G.1)."""
        if coordinate == "theta" and self.data.stands_for:
            return THETA_ALPHA_BY_NETWORK.get(self.data.stands_for, ALPHA)
        return ALPHA
