"""The full analysis: ``pipeline`` runs it, and ``result`` holds its output."""
