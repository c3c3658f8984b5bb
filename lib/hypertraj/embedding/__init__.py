"""Hyperbolic embedding of one snapshot in the S1 model, and validation of the fit."""

# Part of the cache key of embeddings. Increment it with any change that alters coordinates;
# tests/embedding/test_version.py fails until you do.
ALGORITHM_VERSION = 2
