"""The report page: ``web/report.html`` rendered with the results of an analysis."""

import pandas as pd
import xarray as xr

from hypertraj.motion.study import MotionStudy
from hypertraj.report import tables
from hypertraj.report.charts import build_report_charts
from hypertraj.report.explorer.api import Explorer
from hypertraj.report.methods import Methods
from hypertraj.report.reliability import has_reliable_exponents
from hypertraj.report.summary import Sentences
from hypertraj.report.templates import REPORT_ASSETS, render_page
from hypertraj.temporal.network import TemporalNetwork

# Attributes that the page shows elsewhere.
_PROSE_ATTRS = ("cautions", "weight_advice", "command", "no_command_reason", "library_versions")


def render_report(
    *,
    network: TemporalNetwork,
    motion_study: MotionStudy | None,
    trajectories: xr.Dataset,
    nodes: pd.DataFrame,
    steady: xr.Dataset | None,
    changes: pd.DataFrame | None,
    movers: pd.DataFrame | None,
    attributes: pd.DataFrame,
    cautions: list[str],
    sentences: Sentences,
    methods: Methods,
    explorer: Explorer,
) -> str:
    """Return the report as self-contained HTML, with ``methods`` and ``explorer`` embedded in it.

    The other arguments are documented as the attributes of :class:`hypertraj.Analysis`.
    """
    attrs = trajectories.attrs | nodes.attrs
    tracks = trajectories if steady is None else steady
    motion = None if motion_study is None else motion_study.summary
    return render_page(
        "report.html",
        REPORT_ASSETS,
        title=f"Trajectories of {attrs.get('name', 'a network')}",
        network_description=network.describe(),
        settings={name: value for name, value in attrs.items() if name not in _PROSE_ATTRS},
        methods=methods,
        sentences=sentences,
        cautions=cautions,
        is_steady=steady is not None,
        explorer=explorer._data,
        has_movers=movers is not None and len(movers) > 0,
        motion=tables.build_motion_table(motion),
        changes=tables.build_change_rows(changes, movers, attributes),
        exponents=tables.build_mean_exponent_table(nodes),
        clipped_count=int(nodes.filter(like="_clipped").to_numpy().sum()),
        diagnosis=tables.build_diagnosis_table(nodes) if has_reliable_exponents(nodes) else None,
        statistics=tables.build_statistics_table(trajectories),
        columns=tables.build_node_columns(tracks, nodes, movers, attributes),
        unlinked_count=len(network.nodes) - len(nodes),
        charts=build_report_charts(trajectories, nodes, motion_study, changes, attributes),
    )
