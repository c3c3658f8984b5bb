"""Estimation of aligned node trajectories from a sequence of snapshots."""
