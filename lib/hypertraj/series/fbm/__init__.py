"""Fractional Brownian motion: its simulation and its likelihood."""
