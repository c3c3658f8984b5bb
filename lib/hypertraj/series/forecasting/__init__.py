"""Forecasts of paths, and their scores."""
