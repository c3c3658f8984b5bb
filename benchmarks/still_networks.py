"""Temporal networks with static nodes, each with a confounder that could be mistaken for motion."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import hypertraj as ht
from hypertraj.coordinates import density_constant
from hypertraj.temporal.recipe import Recipe


@dataclass
class StaticNetworkGenerator:
    """Generator of snapshots from node pairs with constant link probabilities."""

    rng: np.random.Generator
    nodes: int = 150
    steps: int = 300

    def __post_init__(self) -> None:
        self.pairs = np.column_stack(np.triu_indices(self.nodes, 1))

    def sample_s1_probabilities(self, mean_degree: float = 8, beta: float = 2.5) -> np.ndarray:
        """Return each pair's link probability in the S1 model."""
        theta = self.rng.uniform(0, 2 * np.pi, self.nodes)
        kappa = mean_degree / 3 * (1 + self.rng.pareto(1.5, self.nodes))
        distance = ht.angular_distance(*theta[self.pairs].T)
        mu = density_constant(beta, mean_degree)
        return ht.link_probability(distance, kappa[self.pairs].prod(axis=1), self.nodes, beta, mu)

    def sample_block_probabilities(self, contacts: float = 500) -> np.ndarray:
        """Return each pair's link probability in five blocks, with a 30-fold rate within a block."""
        group = np.arange(self.nodes) % 5
        weight = (1 + self.rng.pareto(2.5, self.nodes))[self.pairs].prod(axis=1)
        rate = weight * np.where(np.equal(*group[self.pairs].T), 30, 1)
        return -np.expm1(-contacts * rate / rate.sum())

    def sample_independent_links(self, probability: np.ndarray) -> np.ndarray:
        """Return independent Bernoulli samples with shape (snapshot, pair)."""
        return self.rng.random((self.steps, len(self.pairs)), np.float32) < probability

    def sample_persistent_links(self, probability: np.ndarray) -> np.ndarray:
        """Sample Markov links: each pair keeps its state for a mean time of 3 to 300 snapshots."""
        linked = self.sample_independent_links(probability)
        keeps_state = ~self.sample_independent_links(
            3**-1.0 * 100 ** -self.rng.random(len(self.pairs))
        )
        for step in range(1, self.steps):
            linked[step] = np.where(keeps_state[step], linked[step - 1], linked[step])
        return linked

    def sample_cliques(self, cliques_per_snapshot: float) -> np.ndarray:
        """Sample links that form cliques, as among a paper's authors or an email's recipients."""
        linked = np.zeros((self.steps, self.nodes, self.nodes), bool)
        clique_count = round(cliques_per_snapshot * self.steps)
        weight = 1 + self.rng.pareto(2.5, self.nodes)
        is_in_block = np.arange(self.nodes) % 5 == self.rng.integers(5, size=(clique_count, 1))
        # Weighted sampling without replacement: a clique takes the earliest exponential arrivals.
        arrival_times = self.rng.exponential(1 / (weight * np.where(is_in_block, 30, 1)))
        sizes = 1 + self.rng.geometric(0.4, clique_count)
        for step, order, size in zip(
            self.rng.integers(self.steps, size=clique_count),
            arrival_times.argsort(),
            sizes,
            strict=True,
        ):
            linked[step][np.ix_(order[:size], order[:size])] = True
        return linked[:, *self.pairs.T]

    def sample_block_activity(self) -> np.ndarray:
        """Return a rate factor per (snapshot, pair), from i.i.d. log-normal activity of five blocks."""
        factor = np.exp(0.3 * self.rng.normal(size=(self.steps, 5)))
        return factor[:, self.pairs[:, 0] % 5] * factor[:, self.pairs[:, 1] % 5]

    def sample_recorded_mask(self) -> np.ndarray:
        """Return a mask of recorded snapshots, each missing with probability 0.3."""
        return self.rng.random((self.steps, 1)) < 0.7

    def sample_weekend_mask(self) -> np.ndarray:
        """Return a mask of observed pairs: all on weekdays, and each with probability 0.3 at weekends."""
        return self.sample_independent_links(
            np.where(np.arange(self.steps) % 7 < 5, 1, 0.3)[:, None]
        )

    def sample_total_activity(self) -> np.ndarray:
        """Return a rate factor per snapshot: a geometric random walk over about a fivefold range."""
        walk = ht.fbm(self.steps, 0.5, 1, self.rng).reshape(-1, 1)
        return np.exp(0.4 * (walk - walk.mean()) / walk.std())

    def sample_presence_mask(self) -> np.ndarray:
        """Return a mask of present pairs; nodes stay for a mean of 80 snapshots and leave for 30."""
        is_present = np.empty((self.steps, self.nodes), bool)
        is_present[0] = self.rng.random(self.nodes) < 80 / 110
        for step in range(1, self.steps):
            switches = self.rng.random(self.nodes) < np.where(is_present[step - 1], 1 / 80, 1 / 30)
            is_present[step] = is_present[step - 1] ^ switches
        return is_present[:, self.pairs[:, 0]] & is_present[:, self.pairs[:, 1]]

    def sample_arrival_mask(self) -> np.ndarray:
        """Return a mask of present pairs, with nodes joining during the first two thirds of the steps."""
        join_steps = self.rng.integers(-self.steps // 6, 2 * self.steps // 3, self.nodes)
        return np.arange(self.steps)[:, None] >= join_steps[self.pairs].max(axis=1)

    def build_network(self, linked: np.ndarray, **recipe: int) -> ht.TemporalNetwork:
        snapshots = [self.pairs[row] for row in linked]
        return ht.TemporalNetwork.from_snapshots(
            range(self.nodes), snapshots, recipe=Recipe(**recipe)
        )


def strip_recipe(net: ht.TemporalNetwork) -> ht.TemporalNetwork:
    """Return the same snapshots without their recipe, as if read from a preprocessed file."""
    return ht.TemporalNetwork.from_snapshots(net.nodes, list(net.snapshots()))


FAMILIES: dict[str, Callable[[StaticNetworkGenerator], ht.TemporalNetwork]] = {
    "independent draws": lambda generator: generator.build_network(
        generator.sample_independent_links(generator.sample_s1_probabilities())
    ),
    "links of mixed, long lifetimes": lambda generator: generator.build_network(
        generator.sample_persistent_links(generator.sample_s1_probabilities())
    ),
    "five fixed communities": lambda generator: generator.build_network(
        generator.sample_independent_links(generator.sample_block_probabilities())
    ),
    "a window of 7": lambda generator: generator.build_network(
        generator.sample_independent_links(generator.sample_s1_probabilities(4, 1.4)), window=7
    ),
    "a window of 7, applied beforehand": lambda generator: strip_recipe(
        generator.build_network(
            generator.sample_independent_links(generator.sample_s1_probabilities(4, 1.4)), window=7
        )
    ),
    "accumulation": lambda generator: generator.build_network(
        generator.sample_independent_links(generator.sample_s1_probabilities()), cumulative=True
    ),
    "accumulation of rare links, as nodes join": lambda generator: generator.build_network(
        generator.sample_independent_links(generator.sample_block_probabilities(15))
        & generator.sample_arrival_mask(),
        cumulative=True,
        min_degree=4,
    ),
    "quiet weekends": lambda generator: generator.build_network(
        generator.sample_persistent_links(generator.sample_s1_probabilities())
        & generator.sample_weekend_mask()
    ),
    "varying total activity": lambda generator: generator.build_network(
        generator.sample_independent_links(
            1 - (1 - generator.sample_s1_probabilities()) ** generator.sample_total_activity()
        )
    ),
    "sparse snapshots": lambda generator: generator.build_network(
        generator.sample_independent_links(generator.sample_block_probabilities(38))
    ),
    "nodes that come and go": lambda generator: generator.build_network(
        generator.sample_independent_links(generator.sample_s1_probabilities())
        & generator.sample_presence_mask()
    ),
    "nodes that come and go, with lasting links": lambda generator: generator.build_network(
        generator.sample_persistent_links(generator.sample_s1_probabilities())
        & generator.sample_presence_mask()
    ),
    "communities with busy days": lambda generator: generator.build_network(
        generator.sample_independent_links(
            generator.sample_block_probabilities() * generator.sample_block_activity()
        )
    ),
    "meetings": lambda generator: generator.build_network(generator.sample_cliques(30)),
    "meetings, with missing snapshots": lambda generator: generator.build_network(
        generator.sample_cliques(30) & generator.sample_recorded_mask()
    ),
    "meetings, in a window of 7": lambda generator: generator.build_network(
        generator.sample_cliques(10), window=7
    ),
    "meetings, accumulated": lambda generator: generator.build_network(
        generator.sample_cliques(1.5), cumulative=True
    ),
    "P1's rewiring, with geometry": lambda generator: ht.models.rewired(
        "rhg", generator.nodes, generator.steps, rewirings=generator.nodes // 10, rng=generator.rng
    ),
    "P1's rewiring, without geometry": lambda generator: ht.models.rewired(
        "cm", generator.nodes, generator.steps, rewirings=generator.nodes // 10, rng=generator.rng
    ),
    "filters on degree and component": lambda generator: generator.build_network(
        generator.sample_persistent_links(generator.sample_s1_probabilities()),
        min_degree=4,
        largest_component=True,
    ),
    "the same filters, applied beforehand": lambda generator: strip_recipe(
        generator.build_network(
            generator.sample_persistent_links(generator.sample_s1_probabilities()),
            min_degree=4,
            largest_component=True,
        )
    ),
}
