"""Which Hurst exponents to report, and whether they are reliable enough to summarise.

``table`` is a result of :func:`hypertraj.exponents`.
"""

import pandas as pd

from hypertraj.controls.exponents import COORDINATES

# One short trajectory gives H to about 0.1, so the mean of 20 has a standard error of at least
# 0.1 / sqrt(20), or about 0.02.
MIN_NODES_FOR_SUMMARY = 20
# Smallest difference in H that counts as significant: about twice the estimator's error for one
# trajectory of 300 points.
MIN_HURST_DIFFERENCE = 0.1


def has_event_time(table: pd.DataFrame) -> bool:
    """Return whether ``table`` has event-time exponents, as it does when most snapshots repeat."""
    return "h_theta_event" in table


def _get_primary_column(table: pd.DataFrame, coordinate: str) -> str:
    return f"h_{coordinate}_event" if has_event_time(table) else f"h_{coordinate}"


def find_exclusion_reason(table: pd.DataFrame, coordinate: str) -> str | None:
    """Return why the exponents of ``coordinate`` must not be summarised, or None if they may be."""
    if reason := table.attrs.get("exclusion_reason"):
        return reason
    column = _get_primary_column(table, coordinate)
    estimates = table[column].dropna()
    if estimates.empty:
        return "no trajectory both moves and has enough points and lags for an exponent"
    if len(estimates) < MIN_NODES_FOR_SUMMARY:
        subject = "node has" if len(estimates) == 1 else "nodes have"
        return f"only {len(estimates)} {subject} an exponent, and a summary needs {MIN_NODES_FOR_SUMMARY}"
    control_mean = table[f"{column}_random"][table[column].notna()].mean()
    if not abs(control_mean - 0.5) <= MIN_HURST_DIFFERENCE:
        return (
            f"random signs give H = {control_mean:.2f} where they should give 0.5, so the estimator "
            "cannot be trusted on these trajectories"
        )
    return None


def has_reliable_exponents(table: pd.DataFrame) -> bool:
    return any(find_exclusion_reason(table, coordinate) is None for coordinate in COORDINATES)


def select_reported_exponents(table: pd.DataFrame) -> pd.DataFrame:
    """Return ``table`` with the exponents to report in ``h_…`` and ``h_…_random``.

    They are the event-time exponents if there are any, and NaN for an excluded coordinate.
    """
    columns = {}
    for coordinate in COORDINATES:
        column = _get_primary_column(table, coordinate)
        is_excluded = find_exclusion_reason(table, coordinate) is not None
        for suffix in ("", "_random"):
            columns[f"h_{coordinate}{suffix}"] = (
                float("nan") if is_excluded else table[column + suffix]
            )
    return table.assign(**columns)
