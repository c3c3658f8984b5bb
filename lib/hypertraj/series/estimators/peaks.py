"""Parabolic interpolation of the maximum of a smooth function sampled on a grid."""

from typing import NamedTuple

import numpy as np


class Peak(NamedTuple):
    position: np.ndarray  # along the grid, as a fractional index
    value: np.ndarray


def interpolate_peak(values: np.ndarray) -> Peak:
    """Return the vertex of the parabola through the last axis's maximum and its two neighbours.

    A maximum at either end of the axis is returned unchanged.
    """
    max_index = values.argmax(axis=-1, keepdims=True)
    is_interior = (max_index > 0) & (max_index < values.shape[-1] - 1)
    left = np.take_along_axis(values, np.where(is_interior, max_index - 1, max_index), axis=-1)
    maximum = np.take_along_axis(values, max_index, axis=-1)
    right = np.take_along_axis(values, np.where(is_interior, max_index + 1, max_index), axis=-1)
    slope = (right - left) / 2
    curvature = (2 * maximum - left - right).clip(1e-300)
    shift = slope / curvature
    return Peak(position=(max_index + shift)[..., 0], value=(maximum + slope * shift / 2)[..., 0])
