import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hypertraj.links.scores import Ranking


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), max_size=30))
def test_ranking_metrics_match_definitions_with_ties(cases):
    score, event = np.array([(2, True), (2, False), *cases]).T
    ranking, event = Ranking(score[event == 1]), event == 1
    for part in np.array_split(score[~event], 3):
        ranking.add_negatives(part)
    u = stats.mannwhitneyu(score[event], score[~event], method="exact").statistic
    assert ranking.compute_auc() == pytest.approx(u / event.sum() / (~event).sum())
    precision = [event[score >= threshold].mean() for threshold in score[event]]
    assert ranking.compute_average_precision() == pytest.approx(np.mean(precision))
