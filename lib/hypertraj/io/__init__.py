"""Readers that convert files, tables and graphs to a temporal network."""
