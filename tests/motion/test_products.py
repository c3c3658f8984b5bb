"""The kernel, which works from the times of changes, against dense arithmetic."""

import numpy as np
import pytest

from hypertraj.motion.blocks import split_into_blocks
from hypertraj.motion.fbm_model import (
    HURST_GRID,
    FbmCurveModel,
    compute_block_variogram,
    fit_curve_model,
)
from hypertraj.motion.presence import Absences, find_absences
from hypertraj.motion.products import compute_lag_products, sample_sign_bits
from hypertraj.temporal.link_histories import build_link_histories
from still_networks import StaticNetworkGenerator, strip_recipe


@pytest.mark.parametrize("lag", [1, 3, 8])
def test_products_match_dense_least_squares(lag):
    rng = np.random.default_rng(lag)
    generator = StaticNetworkGenerator(rng, nodes=12, steps=100)
    linked = generator.sample_persistent_links(np.full(len(generator.pairs), 0.5))
    linked[[10, 11, 12, 50]] = False
    histories = build_link_histories(generator.build_network(linked))
    linked = linked[:, linked.any(axis=0)]
    side_weights = rng.normal(size=histories.links.shape)
    sign_bits = sample_sign_bits(len(side_weights), rng)
    absences = Absences(np.array([0, 1]), np.array([30]), np.array([35]))
    blocks = split_into_blocks(histories, lag, [0.03])
    actual = compute_lag_products(
        blocks, histories.by_node, np.array([5]), side_weights, sign_bits, absences
    )

    is_observed = linked.any(axis=1)
    activity = linked.sum(axis=1)
    phase = 2 * np.pi * 0.03 * np.arange(100)
    columns = np.column_stack([activity, activity**2, np.cos(phase), np.sin(phase), linked])
    absent = np.isin(np.arange(100), np.flatnonzero(is_observed)[30:35])
    means = np.full((100 // lag, columns.shape[1]), np.nan)
    for block, rows in enumerate(np.arange(100 // lag * lag).reshape(-1, lag)):
        if is_observed[rows].any() and not absent[rows].any():
            means[block] = columns[rows[is_observed[rows]]].mean(axis=0)
    change = np.diff(means, axis=0)
    covariates, change = np.hsplit(change[~np.isnan(change[:, 0])], [4])
    is_incident = histories.links == 5
    change = (change - covariates @ np.linalg.lstsq(covariates, change)[0])[
        :, is_incident.any(axis=1)
    ]
    count = len(change) - 4
    assert actual.degrees_of_freedom[0] == count

    signs = 1 - 2 * (sign_bits[is_incident.any(axis=1)] >> 7 & 1)
    for coordinate, weight in enumerate((1, side_weights[is_incident])):
        self_term = ((change * weight) ** 2).sum() / count
        total = ((change * weight * signs).sum(axis=1) ** 2).sum() / count
        assert actual.self_terms[0, coordinate] == pytest.approx(self_term)
        assert actual.cross_terms[0, coordinate, 7] == pytest.approx(
            total - self_term, abs=1e-4 * self_term
        )


def test_block_variogram_matches_closed_forms():
    lags = np.array([1, 2, 7, 40])
    jitter, walk, line = compute_block_variogram(np.array([0, 0.5, 1]), lags, window=1)
    np.testing.assert_allclose(jitter, 1 / lags)
    np.testing.assert_allclose(walk, (2 * lags**2 + 1) / (3 * lags))
    np.testing.assert_allclose(line, lags**2)


def test_fit_curve_model_recovers_drift_under_jitter():
    model = FbmCurveModel.for_lags(np.array([7, 14, 21, 28, 56]), window=7)
    actual = fit_curve_model(model, (2 * model.drift[59] + 30 * model.jitter)[None], np.ones(5))
    assert actual.hurst[0] == HURST_GRID[59]
    assert actual.amplitude[0] == pytest.approx(2)


def test_link_histories_infer_window_from_spell_lengths():
    generator = StaticNetworkGenerator(np.random.default_rng(0), nodes=40, steps=100)
    linked = generator.sample_independent_links(generator.sample_s1_probabilities(4, 1.4))
    assert build_link_histories(generator.build_network(linked)).inferred_window == 1
    assert (
        build_link_histories(
            strip_recipe(generator.build_network(linked, window=5))
        ).inferred_window
        == 5
    )


def test_find_absences_ignores_random_gaps():
    generator = StaticNetworkGenerator(np.random.default_rng(0), nodes=40, steps=100)
    linked = generator.sample_independent_links(np.where(generator.pairs[:, 0] == 1, 0.02, 0.3))
    linked[20:30, generator.pairs[:, 0] == 0] = False
    linked[:, 0] = False
    absences = find_absences(
        build_link_histories(generator.build_network(linked)), np.arange(40), window=1
    )
    assert absences.offsets[1] == 1
    assert (absences.first[0], absences.stop[0]) == (19, 31)
    assert len(absences.first) <= 2
