import numpy as np
from scipy import optimize, special

from hypertraj.links.model import TrainingExamples, fit_logistic_regression


def test_logistic_regression_matches_weighted_maximum_likelihood():
    rng = np.random.default_rng(0)
    x, weight = rng.normal(2, 3, (2000, 2)), rng.uniform(100, 300, 2000)
    y = rng.random(2000) < special.expit(x @ [1, -0.5] - 3)
    sign = 1 - 2 * y
    expected = optimize.minimize(
        lambda b: np.average(np.logaddexp(0, sign * (b[0] + x @ b[1:])), weights=weight),
        np.zeros(3),
    )
    actual = fit_logistic_regression(TrainingExamples(x, y, weight), np.zeros(2), 1e-6)
    np.testing.assert_allclose([actual.intercept, *actual.slopes], expected.x, atol=2e-3)
