"""``Analysis``: the result of ``analyze``, with methods that display and save it."""

from collections.abc import Hashable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj._utils.files import FileSet
from hypertraj.motion.study import MotionStudy
from hypertraj.report.explorer.api import Explorer, explore
from hypertraj.report.methods import Methods, build_methods
from hypertraj.report.page import render_report
from hypertraj.report.results import FILES, write_results
from hypertraj.report.summary import Sentences
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.trajectories.selection import compute_mean_kappa

# Movers that the explorer keeps when it subsamples nodes. A heuristic: each can displace a better
# linked node. No test reaches this limit; tests/report/test_explorer_page.py covers the subsampling.
_MAX_MOVERS_KEPT = 200


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """The result of :func:`analyze`. Printing it gives the findings and the cautions.

    A part that could not be computed is None, and the findings say why.

    Attributes
    ----------
    network : TemporalNetwork
        The input network.
    motion_study : MotionStudy or None
        The result of :func:`hypertraj.controls.study_motion`.
    trajectories : xarray.Dataset
        The result of :func:`track`.
    nodes : pandas.DataFrame
        One row per node, with the columns of :func:`exponents`, those of :func:`diagnose`, and then the
        node's own motion: ``motion_kappa_moves``, ``motion_kappa_h`` and so on.
    steady : xarray.Dataset or None
        The result of :func:`smooth`.
    changes : pandas.DataFrame or None
        The result of :func:`change_points`.
    movers : pandas.DataFrame or None
        The rows of :func:`movers` from ``start`` to ``end``: across each ``change``, and then, with
        ``change`` blank, from the first snapshot to the last.
    attributes : pandas.DataFrame
        The user's own table of nodes, in the order of ``nodes``. It may have no columns.
    cautions : list of str
        Warnings about the input and the snapshots.
    sentences : named tuple
        The ``findings`` by subject: lists of paragraphs on ``motion``, ``advice`` on what to try,
        ``events`` (changes and movers), ``omissions`` (what could not be computed) and ``exponents``.

    Examples
    --------
    >>> run = ht.analyze(ht.datasets.load("usair-2001")[:10])
    >>> run.nodes.loc["ORD", "n_points"].item()
    10
    """

    network: TemporalNetwork
    motion_study: MotionStudy | None
    trajectories: xr.Dataset
    nodes: pd.DataFrame
    steady: xr.Dataset | None
    changes: pd.DataFrame | None
    movers: pd.DataFrame | None
    attributes: pd.DataFrame
    cautions: list[str]
    sentences: Sentences
    _colour: str | None

    @property
    def motion(self) -> pd.DataFrame | None:
        """The table of :func:`measure_motion`."""
        return None if self.motion_study is None else self.motion_study.summary

    @property
    def answer(self) -> list[str]:
        """Whether the nodes move, in the paragraphs of :func:`describe_motion`."""
        return self.sentences.motion

    @property
    def findings(self) -> list[str]:
        """The ``answer``, then the changes and movers, and then P1's exponents, in paragraphs."""
        return [paragraph for part in self.sentences for paragraph in part]

    def __repr__(self) -> str:
        return f"Analysis({self.network!r})"

    def __str__(self) -> str:
        return "\n\n".join([*self.findings, *self.cautions])

    @property
    def tracks(self) -> xr.Dataset:
        """The tracks to show and to export, which are ``steady`` or else ``trajectories``."""
        return self.trajectories if self.steady is None else self.steady

    def explore(self, select: Hashable | None = None) -> Explorer:
        """Animate the steady tracks, or the independent ones if there are none.

        Parameters
        ----------
        select : name, optional
            The node that is selected initially.

        Returns
        -------
        Explorer
            As from :func:`hypertraj.explore`, with this run's attributes and changes.

        Examples
        --------
        >>> ht.analyze(ht.datasets.load("usair-2001")[:10]).explore("SEA").save("seattle.html")
        """
        return self._build_explorer(select, None)

    def _build_explorer(self, select: Hashable | None, start: Hashable | None) -> Explorer:
        moved_nodes = [] if self.movers is None else self.movers["node"].unique().tolist()
        return explore(
            self.tracks,
            self.network,
            nodes=None if self.attributes.empty else self.attributes,
            colour=self._colour,
            changes=False if self.changes is None else self.changes,
            select=select,
            start=start,
            keep=moved_nodes[:_MAX_MOVERS_KEPT],
        )

    def _build_report_explorer(self) -> Explorer:
        """Select the top-scoring mover at the end of its move, or else the node of highest mean κ."""
        if self.movers is not None and len(self.movers):
            # Prefer movers across a change point: starting at the last snapshot leaves nothing to play.
            is_overall = self.movers["change"] == ""
            candidates = self.movers if is_overall.all() else self.movers[~is_overall]
            top_mover = candidates.loc[candidates["score"].idxmax()]
            return self._build_explorer(top_mover["node"], top_mover["end"])
        return self.explore(
            self.tracks.indexes["node"][np.nanargmax(compute_mean_kappa(self.tracks)[0])]
        )

    def _build_methods(self) -> Methods:
        return build_methods(
            network=self.network,
            motion_study=self.motion_study,
            trajectories=self.trajectories,
            nodes=self.nodes,
            steady=self.steady,
            changes=self.changes,
            movers=self.movers,
        )

    def describe_methods(self) -> str:
        """Describe this run in a paragraph for a paper's methods section.

        Returns
        -------
        str
            The input and its SHA-256, the recipe, the methods that were applied with their
            references, and the software versions. It ends with the command that reproduces the run,
            quoted for a POSIX shell, or with the reason that there is none.

        Examples
        --------
        >>> run = ht.analyze(ht.datasets.load("usair-2001", every="1M"), steady=False)
        >>> run.describe_methods().rpartition(": ")[2]
        'hypertraj analyze usair-2001 --every 1M --no-steady --seed 0 -o results'
        """
        return str(self._build_methods())

    def report(self) -> str:
        """Render the report.

        Returns
        -------
        str
            A self-contained HTML page.

        Examples
        --------
        >>> run = ht.analyze(ht.datasets.load("usair-2001")[:10])
        >>> "Trajectories of usair-2001" in run.report()
        True
        """
        return render_report(
            network=self.network,
            motion_study=self.motion_study,
            trajectories=self.trajectories,
            nodes=self.nodes,
            steady=self.steady,
            changes=self.changes,
            movers=self.movers,
            attributes=self.attributes,
            cautions=self.cautions,
            sentences=self.sentences,
            methods=self._build_methods(),
            explorer=self._build_report_explorer(),
        )

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the files of ``hypertraj analyze``: all of them, or none on failure.

        They are ``report.html``, ``motion.csv``, ``steady.nc``, ``changes.csv``, ``movers.csv``,
        ``trajectories.nc`` and ``hurst.csv``, less any whose part could not be computed. Other files
        in ``folder`` are not modified.

        Parameters
        ----------
        folder : str or path
            The output directory, which is created if it does not exist.
        overwrite : bool
            Replace earlier results there, so that none of them stays beside the new.

        Raises
        ------
        FileExistsError
            If ``folder`` holds one of those files and ``overwrite`` is not set.

        Examples
        --------
        >>> ht.analyze(ht.datasets.load("usair-2001")[:10]).save("out")
        >>> ht.load("out/steady.nc").sizes["time"]
        10
        """
        write_analysis(self, FileSet(Path(folder).expanduser(), FILES, overwrite=overwrite))


def write_analysis(analysis: Analysis, files: FileSet) -> None:
    """Write ``analysis`` to ``files``, which a caller may create early to detect conflicts."""
    write_results(
        files,
        trajectories=analysis.trajectories,
        nodes=analysis.nodes,
        motion=analysis.motion,
        steady=analysis.steady,
        changes=analysis.changes,
        movers=analysis.movers,
        report_html=analysis.report(),
    )
