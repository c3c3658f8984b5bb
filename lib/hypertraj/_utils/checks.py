"""Argument checks that many functions have in common."""

import math
from numbers import Real
from typing import Any

import numpy as np

MAX_VALUES = 250_000_000  # per result array: 2 GB of float64


def check_integer(name: str, value: Any, minimum: int, maximum: int | None = None) -> None:
    """Raise ValueError unless ``value`` is an integer, not a bool, in [``minimum``, ``maximum``]."""
    is_integer = isinstance(value, int | np.integer) and not isinstance(value, bool)
    if not is_integer or value < minimum or (maximum is not None and value > maximum):
        bounds = f"of at least {minimum}" if maximum is None else f"from {minimum} to {maximum:,}"
        raise ValueError(f"{name} must be an integer {bounds}, got {value!r}")


def check_fraction(name: str, value: Any) -> None:
    """Raise ValueError unless ``value`` is a real number in the open interval (0, 1)."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ValueError(f"{name} must lie between 0 and 1, got {value!r}")


def check_result_size(description: str, *shape: int) -> None:
    """Raise ValueError if ``shape`` has over ``MAX_VALUES`` elements. ``description`` names its axes."""
    value_count = math.prod(int(length) for length in shape)
    if value_count > MAX_VALUES:
        raise ValueError(
            f"{description} make {value_count:,} values, past the limit of {MAX_VALUES:,}; "
            "request fewer per call"
        )


def check_jobs(jobs: int) -> None:
    if jobs == 0:
        raise ValueError(f"jobs must be non-zero, got {jobs!r}; -1 uses every core")
