import matplotlib.pyplot as plt
import numpy as np
import pytest

import hypertraj as ht

MODEL = ht.models.ActivityModel(12, m=3, alpha=0.5, growing=True)


def test_ageing_links_draws_events_up_to_each_step():
    fig = ht.plot.ageing_links(MODEL.simulate(5), (1, 5))
    assert [len(ax.collections[0].get_segments()) for ax in fig.axes[:2]] == [3, 15]
    plt.close(fig)
    with pytest.raises(ValueError, match="between 1 and 5"):
        ht.plot.ageing_links(MODEL.simulate(5))


def test_activity_curve_draws_band_only_for_ensemble():
    runs = MODEL.ensemble(10, 4, [0, 1])
    ax = ht.plot.activity_curve(runs, ax=ht.plot.activity_curve(MODEL.mean_field(10)))
    np.testing.assert_allclose(ax.lines[1].get_ydata(), runs.values.mean(axis=(0, 2)))
    assert len(ax.collections) == 1
    plt.close(ax.figure)
