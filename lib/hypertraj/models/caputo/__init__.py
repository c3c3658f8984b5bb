"""Solvers for fractional differential equations with a Caputo derivative."""
