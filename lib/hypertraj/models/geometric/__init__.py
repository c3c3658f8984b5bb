"""P1's synthetic networks."""
