"""The methods paragraph of an analysis, which describes only what that run computed."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pandas as pd
import xarray as xr

from hypertraj.controls.exponents import COORDINATES
from hypertraj.motion.changes import THRESHOLD as CHANGE_THRESHOLD
from hypertraj.motion.inference import SIGNIFICANCE_LEVEL
from hypertraj.motion.study import MotionStudy
from hypertraj.report.reliability import has_event_time, has_reliable_exponents
from hypertraj.series.estimators.compare import CANNOT_TELL
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.temporal.summary import describe_snapshots, format_noun_count
from hypertraj.tracking.steady.movers import SCORE_THRESHOLD as MOVER_THRESHOLD

_P1 = "Papaefthymiou, Iordanou and Papadopoulos, Phys. Rev. Lett. 132, 257401, 2024"
_S1_MODEL = "Serrano, Krioukov and Boguñá, Phys. Rev. Lett. 100, 078701, 2008"
_MERCATOR = "García-Pérez, Allard, Serrano and Boguñá, New J. Phys. 21, 123033, 2019"
_DISPARITY_FILTER = "Serrano, Boguñá and Vespignani, PNAS 106, 6483, 2009"
_FALSE_DISCOVERY_RATE = "Benjamini and Hochberg, J. R. Stat. Soc. B 57, 289, 1995"

type Attrs = Mapping[str, Any]


class Methods(NamedTuple):
    """The prose, and the command that ends the paragraph if one reproduces the run."""

    text: str
    command: str | None

    def __str__(self) -> str:
        return self.text if self.command is None else f"{self.text} {self.command}"


def _describe_input(net: TemporalNetwork, attrs: Attrs) -> Iterator[str]:
    kind = attrs.get("input_kind")
    if kind is None:
        origin = "was constructed in Python"
    else:
        verb = "derived" if attrs["modified_after_reading"] else "read"
        origin = f"was {verb} from the {kind} {attrs['input_name']}"
        if kind == "object":
            origin = f"was {verb} from a Python object of type {attrs['input_name']}"
    if digest := attrs.get("input_sha256"):
        origin += f" (SHA-256 {digest})"
    yield (
        f"The temporal network {origin}, and has {format_noun_count(len(net.nodes), 'node')} in "
        f"{describe_snapshots(net.times, attrs)}."
    )
    if credit := attrs.get("credit"):
        yield f"Source of the data: {credit}."
    if columns := attrs.get("columns"):
        yield f"The columns used were {columns}."


def _list_recipe_steps(net: TemporalNetwork, attrs: Attrs) -> Iterator[str]:
    recipe = net.recipe
    side, min_weight = attrs.get("project"), attrs.get("min_weight")
    if min_weight is not None and not side:
        yield f"pairs with a total weight below {min_weight:.15g} in a period were dropped"
    if recipe.cumulative:
        yield "links were accumulated over time"
    if recipe.window > 1:
        yield f"links were aggregated over a sliding window of {recipe.window} periods"
    if side:
        yield (
            f"the two-mode data were projected onto the {side} nodes, each link weighted by the "
            "number of shared partners"
        )
        if min_weight is not None:
            yield f"links with a weight below {min_weight:.15g} were dropped"
    if recipe.reciprocal:
        yield "only reciprocated links were kept"
    if recipe.backbone == "top-k":
        yield (
            f"a link was kept if it was among the {recipe.backbone_k} strongest of either of its "
            "nodes (a top-k backbone)"
        )
    if recipe.backbone == "disparity":
        yield (
            f"the backbone was extracted by the disparity filter at α = {recipe.backbone_alpha:g} "
            f"({_DISPARITY_FILTER})"
        )
    if recipe.min_degree > 1:
        yield f"links of nodes with a degree below {recipe.min_degree} were dropped, in one pass"
    if recipe.largest_component:
        yield "only the largest connected component was kept"


def _describe_preprocessing(net: TemporalNetwork, attrs: Attrs) -> Iterator[str]:
    if net.coordinates is None:
        if steps := list(_list_recipe_steps(net, attrs)):
            yield f"To form the snapshots, {'; then '.join(steps)}."
        yield "The snapshots were analysed as undirected, unweighted graphs."
    if skipped_count := int(net.skipped.sum()):
        is_partial = attrs.get("drop_partial") and not attrs["modified_after_reading"]
        reason = " as incomplete records" if is_partial else ""
        yield f"We excluded {format_noun_count(skipped_count, 'snapshot')}{reason}."


def _describe_embedding(trajectories: xr.Dataset) -> Iterator[str]:
    beta = trajectories.attrs.get("beta")
    if beta is None:
        embedding = (
            f"Hyperbolic coordinates were read from files in Mercator's format ({_MERCATOR})"
        )
    elif trajectories["n_nodes"].any():
        temperature = "inferred for each snapshot" if beta == "inferred" else f"fixed at {beta:g}"
        embedding = (
            "The largest connected component of each snapshot was embedded in the hyperbolic plane "
            f"under the S1 model ({_S1_MODEL}), by Laplacian eigenmaps and maximum likelihood in a "
            f"variant of Mercator ({_MERCATOR}), with the inverse temperature β {temperature}"
        )
    else:
        yield "No snapshot was large enough to be embedded alone."
        return
    yield (
        f"{embedding}. The angles of successive snapshots were aligned by Procrustes rotation and "
        f"reflection ({_P1})."
    )


def _describe_exponents(trajectories: xr.Dataset, nodes: pd.DataFrame) -> Iterator[str]:
    if nodes[[f"h_{name}" for name in COORDINATES]].isna().all(axis=None):
        return
    settings = nodes.attrs
    details = [f"lags up to {settings['max_lag']}"]
    if settings["gaps"] == "close":
        details.append("gaps closed")
    if trajectories["partial"].any() and not settings["keep_partial"]:
        details.append("incomplete snapshots omitted")
    yield (
        "Following that paper, the Hurst exponents of each node's popularity κ, angle θ and radius r "
        f"were estimated from the scaling of the absolute moments of increments (orders 1 to 3; "
        f"{'; '.join(details)}), for trajectories of at least {settings['min_points']} points, and "
        "compared with sign-randomised surrogates."
    )
    if has_event_time(nodes):
        yield "They were also estimated in event time, which omits repeated snapshots."
    if not has_reliable_exponents(nodes):
        yield "These estimates were not reliable enough to summarise."
    elif (nodes[[f"model_{name}" for name in COORDINATES]] != CANNOT_TELL).any(axis=None):
        yield (
            "A fixed point, a random walk, an AR(1) process and fractional Brownian motion were "
            "compared as models of each trajectory, by the Bayesian information criterion."
        )


def _describe_motion_test(study: MotionStudy | None) -> Iterator[str]:
    if study is None or not study.summary["nodes"].any():
        return
    yield (
        "Motion in popularity and similarity was tested from the links, by a sign-flip test of "
        "whether the changes of a node's links covary increasingly with the lag "
        f"(α = {SIGNIFICANCE_LEVEL:g}, Bonferroni-corrected over the two coordinates); for single "
        f"nodes the false discovery rate was controlled ({_FALSE_DISCOVERY_RATE})."
    )
    if cycles := study.summary["cycles"].iloc[0]:
        yield f"The test allowed for cycles of {' and '.join(map(str, cycles))} snapshots."
    if study.summary["h"].notna().any():
        yield (
            "The Hurst exponent of the motion was estimated by fitting the variogram of fractional "
            "Brownian motion, with a 95% interval from bootstraps over nodes and time segments."
        )


def _describe_events(
    steady: xr.Dataset | None, changes: pd.DataFrame | None, movers: pd.DataFrame | None
) -> Iterator[str]:
    if changes is not None:
        yield (
            "Change points were the snapshots at which the lasting turnover of links or degrees had "
            f"a robust z-score above {CHANGE_THRESHOLD:g}."
        )
    if steady is not None:
        yield (
            "Smoothed trajectories were fitted to all snapshots jointly, by maximum a posteriori "
            "estimation of the S1 model under a random-walk prior with jumps."
        )
    if movers is not None:
        yield (
            "A node counted as having moved if its displacement in them exceeded "
            f"{MOVER_THRESHOLD:g} standard errors."
        )


def _describe_reproduction(attrs: Attrs) -> Iterator[str]:
    yield (
        f"We used hypertraj {attrs['hypertraj_version']} on Python {attrs['python_version']} "
        f"({attrs['library_versions']}), with random seed "
        f"{json.loads(attrs['analysis_options'])['seed']}."
    )
    if "command" not in attrs:
        yield f"No command reproduces this run, because {attrs['no_command_reason']}."
    elif attrs["input_kind"] == "data set":
        yield "This command reproduces the results from the same copy of the data set:"
    else:
        yield "This command, run in the directory that holds the input, reproduces the results:"


def build_methods(
    *,
    network: TemporalNetwork,
    motion_study: MotionStudy | None,
    trajectories: xr.Dataset,
    nodes: pd.DataFrame,
    steady: xr.Dataset | None,
    changes: pd.DataFrame | None,
    movers: pd.DataFrame | None,
) -> Methods:
    """Describe a run. The arguments are the attributes of :class:`hypertraj.Analysis`."""
    attrs = trajectories.attrs
    sentences = [
        *_describe_input(network, attrs),
        *_describe_preprocessing(network, attrs),
        *_describe_embedding(trajectories),
        *_describe_exponents(trajectories, nodes),
        *_describe_motion_test(motion_study),
        *_describe_events(steady, changes, movers),
        *_describe_reproduction(attrs),
    ]
    return Methods(" ".join(sentences), attrs.get("command"))
