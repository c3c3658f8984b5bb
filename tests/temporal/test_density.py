import numpy as np
import pandas as pd
import pytest

import hypertraj as ht
from density import sample_counts
from scoring import compute_angular_error

NODE_COUNT = 60
THETA = np.random.default_rng(0).uniform(0, 2 * np.pi, NODE_COUNT)


def make_table(density, heading):
    matrices = sample_counts(np.tile(THETA, (12, 1)), density, 2.0, np.random.default_rng(1))
    time, source, target = np.nonzero(np.triu(matrices))
    columns = {"time": time, "source": source, "target": target}
    return pd.DataFrame(columns | {heading: matrices[time, source, target] + 0.5})


def test_dense_weighted_network_gets_top_k_backbone():
    with pytest.warns(ht.ReadingWarning, match="10 strongest links"):
        net = ht.read_temporal(make_table(0.98, "weight"))
    assert (net.attrs["backbone"], net.attrs["backbone_k"]) == ("top-k", 10)
    errors = [
        compute_angular_error(ht.embed(view.links(0)).theta, THETA)
        for view in (net, net.without_backbone())
    ]
    assert errors[0] < 0.3 < 0.6 < errors[1]


def test_dense_event_table_gets_backbone_from_counts():
    table = make_table(0.9, "repeats")
    events = table.loc[table.index.repeat(table.pop("repeats").clip(upper=5).astype(int))]
    with pytest.warns(ht.ReadingWarning, match="top-k"):
        assert ht.read_temporal(events).get_weights(0).max() == 5


@pytest.mark.filterwarnings("error::hypertraj.ReadingWarning")
@pytest.mark.parametrize(("density", "options"), [(0.6, {}), (0.98, {"backbone": "none"})])
def test_all_links_stay_if_sparse_or_requested(density, options):
    table = make_table(density, "weight")
    assert ht.read_temporal(table, **options).sizes().sum() == len(table)


def test_dense_unweighted_network_gets_no_verdict_and_names_numeric_column():
    with pytest.warns(ht.ReadingWarning, match="weight='agreement'"):
        net = ht.read_temporal(make_table(0.9, "agreement"))
    assert (ht.measure_motion(net)["verdict"] == "cannot tell").all()
    with pytest.raises(ht.InsufficientDataError, match="75% of all pairs"):
        ht.change_points(net)
    run = ht.analyze(net, progress=False)
    assert run.movers is None and "weight='agreement'" in str(run) and "H =" not in str(run)


def test_weight_advice_quotes_heading_for_the_shell():
    with pytest.warns(ht.ReadingWarning, match="--weight 'vote agreement'"):
        ht.read_temporal(make_table(0.9, "vote agreement"))


def test_dense_network_with_constant_weights_gets_no_backbone():
    with pytest.warns(ht.ReadingWarning, match="No verdict"):
        net = ht.read_temporal(make_table(0.9, "weight").assign(weight=3))
    assert "backbone" not in net.attrs
