import pandas as pd

import hypertraj as ht
from hypertraj.plot.style import render_data_url


def test_verdict_shares_stacks_bars_and_does_not_parse_mathtext():
    fractions = pd.DataFrame(
        {"$\\oops$": ht.controls.tally(["walk", "fBm", "fBm", "cannot tell"])}
    ).T
    ax = ht.plot.verdict_shares(fractions)
    bars = [(bar.get_x(), bar.get_width()) for bar in ax.patches]
    assert bars == [(0, 0), (0, 25), (25, 0), (25, 50), (75, 25)]
    assert [text.get_text() for text in ax.figure.legends[0].texts] == list(fractions)
    assert render_data_url(ax.figure).startswith("data:image/png")
