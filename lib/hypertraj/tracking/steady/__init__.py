"""Tracks fitted to all snapshots together, under a prior on motion, with standard errors."""
