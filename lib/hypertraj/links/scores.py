"""Streaming AUC, average precision and calibration, for more pairs than fit in memory."""

import numpy as np
import pandas as pd

# Upper edges of the calibration bins. Heuristic: roughly logarithmic, since most pairs have a very
# small probability.
_BIN_UPPER_EDGES = np.array([1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 0.6, 1.0])


class Ranking:
    """Stores the scores of the few positives, and counts the negatives that outrank each."""

    def __init__(self, positive_scores: np.ndarray) -> None:
        self._thresholds, self._positive_counts = np.unique(positive_scores, return_counts=True)
        self._negatives_above = np.zeros(len(self._thresholds))
        self._negatives_at_or_above = np.zeros(len(self._thresholds))
        self.positive_count = len(positive_scores)
        self.negative_count = 0

    def add_negatives(self, scores: np.ndarray) -> None:
        scores = np.sort(scores)
        self._negatives_above += len(scores) - scores.searchsorted(self._thresholds, "right")
        self._negatives_at_or_above += len(scores) - scores.searchsorted(self._thresholds, "left")
        self.negative_count += len(scores)

    def compute_auc(self) -> float:
        """Return the probability that a positive outranks a negative; a tie counts half."""
        if not (self.positive_count and self.negative_count):
            return np.nan
        discordant_count = (
            self._positive_counts @ (self._negatives_above + self._negatives_at_or_above) / 2
        )
        return 1 - float(discordant_count) / (self.positive_count * self.negative_count)

    def compute_average_precision(self) -> float:
        """Return the mean, over positives, of the precision among the scores at least as high."""
        if not self.positive_count:
            return np.nan
        true_positives = self._positive_counts[::-1].cumsum()[::-1]
        return float(
            self._positive_counts
            @ (true_positives / (true_positives + self._negatives_at_or_above))
            / self.positive_count
        )


class CalibrationCounts:
    """Counts the events that were expected and observed, in bins of forecast probability."""

    def __init__(self) -> None:
        self._pair_counts = np.zeros(len(_BIN_UPPER_EDGES), int)
        self._expected = np.zeros(len(_BIN_UPPER_EDGES))
        self._observed = np.zeros(len(_BIN_UPPER_EDGES), int)

    def add_predictions(self, probability: np.ndarray, is_event: np.ndarray) -> None:
        bins = _BIN_UPPER_EDGES.searchsorted(probability)
        self._pair_counts += np.bincount(bins, minlength=len(_BIN_UPPER_EDGES))
        self._expected += np.bincount(bins, probability, minlength=len(_BIN_UPPER_EDGES))
        self._observed += np.bincount(bins[is_event], minlength=len(_BIN_UPPER_EDGES))

    def to_frame(self) -> pd.DataFrame:
        columns = {
            "pairs": self._pair_counts,
            "expected": self._expected,
            "observed": self._observed,
        }
        return pd.DataFrame(columns, pd.Index(_BIN_UPPER_EDGES, name="up_to"))
