"""P2's model of memory in link formation."""
