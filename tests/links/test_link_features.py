import networkx as nx
import numpy as np

import hypertraj as ht
from hypertraj.coordinates import angular_distance, link_probability
from hypertraj.links.features import NetworkFeatures, PairState
from hypertraj.links.geometry import Geometry
from hypertraj.links.history import record_history


def test_features_ignore_later_snapshots(small_network):
    trajectories = ht.track(small_network, jobs=1, progress=False)
    from_full_network, from_truncated_network = (
        NetworkFeatures(
            record_history(net), Geometry(net, trajectories.isel(time=slice(len(net)))), 6, 2, 3
        )
        for net in (small_network, small_network[:7])
    )
    for state in PairState:
        np.testing.assert_array_equal(
            next(from_full_network.iter_pair_batches()).build_feature_matrix(state),
            next(from_truncated_network.iter_pair_batches()).build_feature_matrix(state),
        )


def test_baseline_scores_match_definitions(small_network):
    trajectories = ht.track(small_network, jobs=1, progress=False)
    features = NetworkFeatures(
        record_history(small_network), Geometry(small_network, trajectories), 11, 2, 1
    )
    batch = next(features.iter_pair_batches())
    i, j = batch.i, batch.j
    names, graphs = small_network.nodes[features.nodes], list(small_network)
    pairs, actual = list(zip(names[i], names[j], strict=True)), batch.compute_baseline_scores()
    graphs[-1].add_nodes_from(names)
    linked = np.array([[graph.has_edge(*pair) for pair in pairs] for graph in graphs])
    last_embedding = trajectories.isel(time=-1).reindex(node=names)
    theta, kappa = last_embedding.theta.values, last_embedding.kappa.values
    constants = (last_embedding[name].item() for name in ("n_nodes", "beta", "mu"))
    p = link_probability(angular_distance(theta[i], theta[j]), kappa[i] * kappa[j], *constants)
    expected = {
        "persistence": linked[-1],
        "decayed history": np.average(linked, axis=0, weights=0.95 ** np.arange(12)[::-1]),
        "resource allocation": [s for *_, s in nx.resource_allocation_index(graphs[-1], pairs)],
        "preferential attachment": [s for *_, s in nx.preferential_attachment(graphs[-1], pairs)],
        "last embedding": np.nan_to_num(p),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(actual[name], values, atol=1e-4, err_msg=name)
