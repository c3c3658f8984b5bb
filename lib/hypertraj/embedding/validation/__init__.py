"""Goodness of fit of coordinates to a graph."""
