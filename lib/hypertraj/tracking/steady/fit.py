"""The joint fit: rounds of prior estimation, jump search and posterior maximisation.

The likelihood has many local maxima, because two unlinked nodes cannot pass each other. The fit
therefore uses graduated optimisation, starting with smoothed distances. In the learning rounds, the
smoothing width decreases to about the size of the errors while the prior is estimated; the
variances are computed at that width. In the refinement rounds it decreases to zero, so that the
tracks are those of the plain S1 model, and track segments are shifted past obstructing nodes.
"""

from collections.abc import Callable

import numpy as np

from hypertraj.tracking.steady.errors import (
    CoordinateInformation,
    TrackVariances,
    compute_track_variances,
    inflate_jump_variances,
)
from hypertraj.tracking.steady.frames import Frames
from hypertraj.tracking.steady.initial_angles import compute_initial_angles
from hypertraj.tracking.steady.lbfgs import maximize_lbfgs
from hypertraj.tracking.steady.likelihood import (
    CoordinateArrays,
    DistanceSmoothing,
    LikelihoodContext,
    LikelihoodDerivatives,
    compute_derivatives,
)
from hypertraj.tracking.steady.pairs import Mapper, is_subsampled, select_pairs
from hypertraj.tracking.steady.posterior import TrackParameters, TrackPosterior
from hypertraj.tracking.steady.relocation import JumpSearch
from hypertraj.tracking.steady.shifts import find_best_shifts
from hypertraj.tracking.steady.walk import RandomWalkPrior
from hypertraj.tracking.steady.warp import AngularWarp

UNIFORM_VARIANCE = np.pi**2 / 3  # variance of a uniform distribution on the circle

# The constants below are heuristics that trade run time for the risk of a poor local maximum.
# benchmarks/steady.py measures the accuracy that they give, and benchmarks/steady_speed.py the
# time.

# Prior variance of ln κ about the logarithm of a node's mean degree. The final prior is wide,
# because a leaf next to its hub has a far smaller κ than its degree suggests.
_INITIAL_LOG_KAPPA_VARIANCE = 0.5
_FINAL_LOG_KAPPA_VARIANCE = 10.0
_INITIAL_BETA = 2.0

# Smoothing widths are in neighbourhood widths: half the arc that holds an average node's
# neighbours.
_INITIAL_WIDTH = 0.7
_LEARNING_WIDTHS = (0.5, 0.3, 0.2, 0.1, 0.05, 0.05, 0.05)
_MIN_WIDTH_PER_ERROR = 0.4
_MIN_POSITIVE_WIDTH = 0.001  # end of the geometric schedule; the last round uses 0
_MAX_SOFTENING = 0.2
_LEARNING_SOFTENING = 0.03
_FINAL_SOFTENING = 0.005
_MIN_MEAN_DEGREE = 4.0
_MAX_NEIGHBOURHOOD_WIDTH = 0.5
_LEARNING_ITERATIONS = 8  # L-BFGS iterations per round
_REFINEMENT_ITERATIONS = 11
_REFINEMENT_ROUNDS = 6
ROUND_COUNT = 1 + len(_LEARNING_WIDTHS) + _REFINEMENT_ROUNDS


class JointFit:
    """Every node's θ and ln κ at every frame. :meth:`run` optimises ``tracks``."""

    def __init__(self, frames: Frames, beta: float | None, seed: int, mapper: Mapper = map) -> None:
        self.frames = frames
        self._rng = np.random.default_rng(seed)
        self._learns_beta = beta is None
        mean_degree = np.maximum(2 * frames.n_links / frames.n_active, _MIN_MEAN_DEGREE)
        self._neighbourhood_widths = np.minimum(
            np.pi * mean_degree / frames.n_active, _MAX_NEIGHBOURHOOD_WIDTH
        )
        self._median_neighbourhood_width = float(np.median(self._neighbourhood_widths))
        self._lifetime_fraction = frames.active / frames.broadcast_nodes(frames.lifetimes)

        self._prior_log_kappa = frames.broadcast_nodes(np.log(frames.mean_degree))
        self._log_kappa_variance = _INITIAL_LOG_KAPPA_VARIANCE
        ones = np.ones(frames.active.shape)
        theta = frames.broadcast_nodes(compute_initial_angles(frames, self._rng)) * ones
        log_kappa = self._prior_log_kappa * ones
        kappa_sum = frames.sum_by_frame(np.exp(log_kappa) * frames.active)
        # This value approximately reproduces each frame's link count.
        log_density = np.log(4 * frames.n_links / kappa_sum**2)
        self.tracks = TrackParameters(theta, log_kappa, log_density, beta or _INITIAL_BETA)

        self.theta_walk = RandomWalkPrior(frames)
        self.log_kappa_walk = RandomWalkPrior(frames)
        self._pairs = select_pairs(frames, theta, self._rng, mapper)
        self._sign_keys = self._rng.integers(2**63, size=len(frames.nodes))[frames.node_of_row]

    def run(self, after_round: Callable[[], object] = lambda: None) -> TrackVariances:
        """Fit the tracks in :data:`ROUND_COUNT` rounds, and return their variances."""
        self._set_smoothing(_INITIAL_WIDTH)
        self._maximize_posterior(self._compute_derivatives(), _LEARNING_ITERATIONS)
        after_round()

        jump_search = JumpSearch(self.frames)
        error = 0.0
        for scheduled_width in _LEARNING_WIDTHS:
            width = max(scheduled_width, min(_MIN_WIDTH_PER_ERROR * error, _INITIAL_WIDTH))
            self._set_smoothing(width)
            self._relocate_nodes(jump_search)
            warp = self._apply_warp()
            derivatives = self._compute_derivatives()
            self._update_walk_priors(derivatives)
            self._maximize_posterior(derivatives, _LEARNING_ITERATIONS)
            error = self._compute_median_error(derivatives)
            after_round()
        self._relax_log_kappa_prior()
        variances = self._compute_variances(self._compute_derivatives(), warp)

        for refined_width in np.append(
            np.geomspace(width, _MIN_POSITIVE_WIDTH, _REFINEMENT_ROUNDS)[1:], 0
        ):
            self._set_smoothing(refined_width, _FINAL_SOFTENING)
            self._shift_segments()
            self._maximize_posterior(self._compute_derivatives(), _REFINEMENT_ITERATIONS)
            after_round()
        theta_variances = inflate_jump_variances(
            self.frames, self.theta_walk, self.tracks.theta, variances.theta
        )
        return variances._replace(theta=theta_variances)

    def _relax_log_kappa_prior(self) -> None:
        """Weaken the priors on ln κ, which are no longer needed to keep the angles ordered.

        Real growth of a low-degree node is indistinguishable from one persistent link, which the
        estimated prior smooths away. The refinement rounds therefore count each frame as
        independent, and the standard errors widen accordingly.
        """
        self._log_kappa_variance = _FINAL_LOG_KAPPA_VARIANCE
        self.log_kappa_walk.step_precision /= self.log_kappa_walk.correlation_time

    def _set_smoothing(self, width: float, min_softening: float = _LEARNING_SOFTENING) -> None:
        angular_width = self.frames.broadcast_frames(width * self._neighbourhood_widths)
        self._smoothing = DistanceSmoothing(
            angular_width, softening=float(np.clip(width, min_softening, _MAX_SOFTENING))
        )

    def _shift_segments(self) -> None:
        # A sample of pairs includes a node's current neighbours but few nodes at distant angles.
        max_span = 2 * self._median_neighbourhood_width if is_subsampled(self.frames) else np.pi
        step_precisions = self.theta_walk.get_step_precisions()
        for span in (max_span, max_span / 10):
            shift = find_best_shifts(
                self.frames, self._build_context(), self._pairs, step_precisions, span, self._rng
            )
            self.tracks = self.tracks._replace(theta=self.tracks.theta + shift)

    def _build_context(self) -> LikelihoodContext:
        return self.tracks.build_context(self.frames, self._smoothing)

    def _compute_derivatives(self) -> LikelihoodDerivatives:
        return compute_derivatives(self._build_context(), self._pairs, self._sign_keys)

    def _compute_prior_weights(self) -> np.ndarray:
        """Return per-position weights that make a prior count once per node, whatever its lifetime."""
        walk = self.log_kappa_walk
        return self._lifetime_fraction * self.frames.broadcast_nodes(
            walk.clip_to_lifetimes(walk.offset_correlation_time)
        )

    def _compute_prior_precisions(self) -> CoordinateArrays:
        prior_weights = self._compute_prior_weights()
        return CoordinateArrays(
            prior_weights / UNIFORM_VARIANCE, prior_weights / self._log_kappa_variance
        )

    def _relocate_nodes(self, jump_search: JumpSearch) -> None:
        jump_threshold = 2 * self._median_neighbourhood_width
        walk = self.theta_walk
        theta = jump_search.relocate_nodes(
            self._build_context(),
            jump_threshold,
            walk.clip_to_lifetimes(walk.correlation_time),
            self._rng,
        )
        self.tracks = self.tracks._replace(theta=theta)
        # Mark the jumps, so that they do not count as steps of the random walk.
        walk.jumps |= (
            np.abs(np.diff(theta.ravel(), prepend=0)).reshape(theta.shape) > jump_threshold
        )
        if is_subsampled(self.frames):
            self._pairs = select_pairs(self.frames, theta, self._rng, self._pairs.mapper)

    def _apply_warp(self) -> AngularWarp:
        warp = AngularWarp(
            self.frames, self._build_context(), self._pairs, self._compute_prior_weights()
        )
        step = warp.compute_newton_step(self.tracks.theta)
        self.tracks = self.tracks._replace(
            theta=self.tracks.theta + step.theta, log_kappa=self.tracks.log_kappa + step.log_kappa
        )
        return warp

    def _update_walk_priors(self, derivatives: LikelihoodDerivatives) -> None:
        gradient, information, noise = (
            derivatives.gradient,
            derivatives.information,
            derivatives.noise,
        )
        self.theta_walk.update_hyperparameters(
            self.tracks.theta, gradient.theta, information.theta, noise.theta
        )
        self.log_kappa_walk.update_hyperparameters(
            self.tracks.log_kappa, gradient.log_kappa, information.log_kappa, noise.log_kappa
        )
        # θ can overfit each persistent link, which hides its noise; ln κ cannot.
        self.theta_walk.offset_correlation_time = self.log_kappa_walk.offset_correlation_time

    def _maximize_posterior(self, derivatives: LikelihoodDerivatives, iterations: int) -> None:
        posterior = TrackPosterior(
            frames=self.frames,
            pairs=self._pairs,
            smoothing=self._smoothing,
            step_precisions=CoordinateArrays(
                self.theta_walk.get_step_precisions(), self.log_kappa_walk.get_step_precisions()
            ),
            prior_precisions=self._compute_prior_precisions(),
            prior_log_kappa=self._prior_log_kappa,
            curvature=derivatives.curvature,
            learns_beta=self._learns_beta,
        )
        optimum = maximize_lbfgs(
            posterior.evaluate, posterior.precondition, self.tracks.to_vector(), iterations
        )
        self.tracks = posterior.to_parameters(optimum)

    def _compute_median_error(self, derivatives: LikelihoodDerivatives) -> float:
        """Return the median conditional standard error of θ, in neighbourhood widths."""
        frames = self.frames
        conditional = self.theta_walk.compute_variances(
            derivatives.information.theta + self._compute_prior_precisions().theta
        )
        error = np.sqrt(conditional.motion + frames.broadcast_nodes(conditional.offset))
        relative = error / frames.broadcast_frames(self._neighbourhood_widths)
        return float(np.median(relative[frames.active > 0]))

    def _compute_variances(
        self, derivatives: LikelihoodDerivatives, warp: AngularWarp
    ) -> TrackVariances:
        prior_precisions = self._compute_prior_precisions()
        warp_variances = warp.compute_variances(self.tracks.theta)
        return compute_track_variances(
            self.frames,
            theta=CoordinateInformation(
                self.theta_walk,
                derivatives.information.theta + prior_precisions.theta,
                warp_variances.theta,
            ),
            log_kappa=CoordinateInformation(
                self.log_kappa_walk,
                derivatives.information.log_kappa + prior_precisions.log_kappa,
                warp_variances.log_kappa,
            ),
            neighbourhood=self._median_neighbourhood_width,
        )
