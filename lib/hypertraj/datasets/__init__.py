"""The real networks that the book uses, by name."""

from hypertraj.datasets.catalogue import CATALOGUE as CATALOGUE
from hypertraj.datasets.loading import airports, available, load

__all__ = ["airports", "available", "load"]
