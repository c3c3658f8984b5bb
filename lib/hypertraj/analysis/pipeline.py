"""``analyze``: from a temporal network to its motion, tracks, changes and exponents."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import PathLike
from typing import Any, Literal

import numpy as np
import pandas as pd

from hypertraj._utils.errors import InsufficientDataError, SizeLimitError
from hypertraj._utils.labels import find_labels
from hypertraj._utils.progress import print_notice, report_compilation
from hypertraj.analysis.movers import find_movers_at_changes
from hypertraj.analysis.record import get_node_file_name, record_analysis
from hypertraj.analysis.result import Analysis
from hypertraj.controls.diagnosis import diagnose
from hypertraj.controls.exponents import exponents
from hypertraj.io.node_tables import NodeTable, get_node_labels, load_network_attributes
from hypertraj.motion.changes import change_points
from hypertraj.motion.study import MotionStudy, study_motion
from hypertraj.motion.summary import describe_motion
from hypertraj.plot.colouring import check_column
from hypertraj.report.advice import build_advice, suggest_remedy
from hypertraj.report.events import describe_events
from hypertraj.report.results import preload_writers
from hypertraj.report.summary import (
    Sentences,
    cautions,
    describe_missing_attributes,
    findings,
)
from hypertraj.temporal.density import describe_excess_density, is_too_dense
from hypertraj.temporal.network import TemporalNetwork, check_network
from hypertraj.tracking.executors import Scheduler
from hypertraj.tracking.independent import track
from hypertraj.tracking.steady.api import smooth
from hypertraj.trajectories.schema import MIN_NODES

# Total link count above which fitting steady tracks takes several seconds, and is announced. A
# heuristic that affects only that message; benchmarks/steady_speed.py times the fit.
_MIN_LINKS_TO_ANNOUNCE = 500_000
_NODE_MOTION_COLUMNS = ("moves", "h", "h_low", "h_high")
_TOO_DENSE = "the snapshots are too dense"


def _compute_optional[Result](
    compute: Callable[[], Result], message_prefix: str, failures: list[str]
) -> Result | None:
    """Return ``compute()``, or append the reason for its failure to ``failures`` and return None.

    Only failures that are due to the data or to memory are caught. Any other exception propagates.
    """
    try:
        return compute()
    except (InsufficientDataError, SizeLimitError) as error:
        failures.append(f"{message_prefix}: {str(error).rstrip('.')}.")
    except MemoryError:
        failures.append(f"{message_prefix}: there is too little memory.")
    return None


def _compute_motion_and_changes(
    net: TemporalNetwork, seed: int, motion_failures: list[str], change_failures: list[str]
) -> tuple[MotionStudy | None, pd.DataFrame | None]:
    """Return the motion study and the change points, which need no coordinates."""
    study = _compute_optional(
        lambda: study_motion(net, seed=seed), "Motion could not be measured", motion_failures
    )
    changes = _compute_optional(
        lambda: change_points(net), "Changes were not looked for", change_failures
    )
    return study, changes


def _shorten_density_findings(sentences: Sentences, steady: bool) -> Sentences:
    """Replace each part's explanation of why a dense network gets no verdict with a short one."""
    skipped_parts = "Changes, steady tracks and movers" if steady else "Changes"
    return sentences._replace(
        motion=[sentences.motion[0], "It would take weights, or sparser snapshots."],
        advice=[],
        omissions=[f"{skipped_parts} were not computed: {_TOO_DENSE}."],
    )


def _add_motion_columns(table: pd.DataFrame, study: MotionStudy | None) -> pd.DataFrame:
    """Return ``table`` with each node's motion, which is NA where it could not be measured."""
    columns: dict[str, pd.Series] = {}
    for coordinate, node_motion in [] if study is None else study.by_node.groupby(level=0):
        rows = find_labels(table.index, node_motion.index.get_level_values("node"))
        aligned = node_motion.set_axis(rows)[rows >= 0].astype({"moves": "boolean"})
        aligned = aligned.reindex(np.arange(len(table))).set_axis(table.index)
        columns |= {f"motion_{coordinate}_{name}": aligned[name] for name in _NODE_MOTION_COLUMNS}
    return table.assign(**columns)


def analyze(
    net: TemporalNetwork,
    *,
    nodes: NodeTable | None = None,
    colour: str | None = None,
    steady: bool = True,
    beta: float | None = None,
    seed: int = 0,
    min_points: int | Literal["paper"] | None = None,
    keep_partial: bool = False,
    max_lag: int | None = None,
    gaps: Literal["lag", "close"] | None = None,
    jobs: int = -1,
    scheduler: Scheduler | None = None,
    cache: bool | str | PathLike[str] = True,
    progress: bool = True,
) -> Analysis:
    """Tell whether a network's nodes move, when it changed and who moved, and give P1's exponents.

    This is all that ``hypertraj analyze`` computes: :func:`measure_motion`; :func:`smooth`,
    :func:`change_points` and :func:`movers`; :func:`track` and :func:`exponents`, which follow the
    paper; and :func:`diagnose`. If a part has too little data, exceeds a size limit or runs out of
    memory, the findings say so, and the other parts are still computed.

    Parameters
    ----------
    net : TemporalNetwork
        As from :func:`read_temporal`.
    nodes : DataFrame, Series or path, optional
        Labels and attributes of the nodes, as for :func:`explore`.
    colour : str, optional
        The column of ``nodes`` that the report colours by initially.
    steady : bool
        Fit steady tracks and list the movers, which takes the most time and memory.
    beta : float, optional
        The inverse temperature of every snapshot. By default each one's is inferred.
    seed : int
        For the embedder, the nulls and the signs of the randomised trajectories.
    min_points : int or "paper", optional
        The shortest trajectory that gets an exponent, as for :func:`exponents`.
    keep_partial : bool
        Count the snapshots that look like partial dumps, as the paper does. By default they are
        left out of the exponents and the diagnosis, because they fake mean reversion.
    max_lag : int, optional
        The estimator's largest lag, as for :func:`exponents`.
    gaps : {"lag", "close"}, optional
        How to treat a node's absences, as for :func:`exponents`.
    jobs : int
        Cores to use; -1 means all.
    scheduler : str or dask.distributed.Client, optional
        A cluster to embed on instead, as for :func:`track`.
    cache : bool or path
        Keep embeddings on disk, in the default directory or the one given.
    progress : bool
        Show progress bars for the parts that take long.

    Returns
    -------
    Analysis
        The results, with ``findings`` and ``cautions`` in words. Its ``save`` writes the command's
        files.

    Raises
    ------
    InsufficientDataError
        If the network is too small or sparse for any node to be embedded.
    ValueError
        If an argument is invalid, or the network is too large to track.

    References
    ----------
    Papaefthymiou, Iordanou and Papadopoulos, "Fundamental dynamics of popularity-similarity
    trajectories in real networks", Phys. Rev. Lett. 132, 257401 (2024).

    Examples
    --------
    >>> net = ht.models.moving(0.3, n=100, steps=100, angle_step=0, degree_spread=0)
    >>> ht.analyze(net, steady=False).findings[0]
    'Nothing moves, as far as these links show.'
    """
    check_network(net)
    attributes = load_network_attributes(net, nodes)
    if colour is not None:
        check_column(attributes, colour)
    execution_options: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler, "cache": cache}
    motion_failures: list[str] = []
    change_failures: list[str] = []
    steady_failures: list[str] = []
    with report_compilation(progress):
        trajectories = track(net, beta=beta, seed=seed, progress=progress, **execution_options)
        table = exponents(
            trajectories,
            min_points=min_points,
            keep_partial=keep_partial,
            max_lag=max_lag,
            gaps=gaps,
            seed=seed,
        )
        # Unlike join, assign keeps the table's attrs.
        table = table.assign(
            **diagnose(net, trajectories, keep_partial=keep_partial, **execution_options)
        )
        if is_dense := is_too_dense(net):
            table.attrs["exclusion_reason"] = _TOO_DENSE
        steady_tracks = movers = None
        # smooth leaves a core idle part of the time, so run the link-based parts in a second thread.
        with ThreadPoolExecutor(1) as executor:
            link_results = executor.submit(
                _compute_motion_and_changes, net, seed, motion_failures, change_failures
            )
            if jobs == 1:
                link_results.result()
            if steady and not is_dense and len(table) >= MIN_NODES:
                if progress and trajectories["n_links"].sum() > _MIN_LINKS_TO_ANNOUNCE:
                    print_notice(
                        "Fitting steady tracks. To do without, pass steady=False (--no-steady)."
                    )
                if jobs != 1:
                    executor.submit(preload_writers)
                fit_tracks = partial(
                    smooth, net, beta=beta, seed=seed, jobs=jobs, progress=progress
                )
                steady_tracks = _compute_optional(
                    fit_tracks, "There are no steady tracks", steady_failures
                )
            study, changes = link_results.result()
        if steady_tracks is not None:
            movers = _compute_optional(
                lambda: find_movers_at_changes(steady_tracks, changes),
                "No movers are listed",
                steady_failures,
            )
    if steady_tracks is None and not trajectories["n_nodes"].any():
        raise InsufficientDataError(
            f"no snapshot has a component of {MIN_NODES} nodes. {suggest_remedy(net, table)}"
        )

    attributes = attributes.iloc[find_labels(attributes.index, table.index)].set_axis(table.index)
    sentences = Sentences(
        motion=motion_failures if study is None else describe_motion(study.summary, net),
        advice=build_advice(net, table),
        events=describe_events(
            changes, movers, pd.Series(get_node_labels(attributes), table.index)
        ),
        omissions=change_failures + steady_failures,
        exponents=findings(trajectories, table),
    )
    all_cautions = net.cautions + cautions(trajectories) + describe_missing_attributes(attributes)
    if is_dense:
        sentences = _shorten_density_findings(sentences, steady)
        reason = describe_excess_density(net)
        if not any(reason in caution for caution in all_cautions):  # as the reader's caution is
            all_cautions.append(f"No verdict can be given: {reason}.")
    options = {
        "nodes": get_node_file_name(nodes),
        "colour": colour,
        "steady": bool(steady),
        "beta": beta,
        "min_points": min_points,
        "keep_partial": bool(keep_partial),
        "max_lag": max_lag,
        "gaps": gaps,
        "seed": seed,
    }
    for tracks in (trajectories, steady_tracks):
        if tracks is not None:
            record_analysis(tracks, options)
    return Analysis(
        network=net,
        motion_study=study,
        trajectories=trajectories,
        nodes=_add_motion_columns(table, study),
        steady=steady_tracks,
        changes=changes,
        movers=movers,
        attributes=attributes,
        cautions=all_cautions,
        sentences=sentences,
        _colour=colour,
    )
