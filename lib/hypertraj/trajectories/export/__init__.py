"""Export of tracks to CSV, GEXF, pandas and networkx."""
