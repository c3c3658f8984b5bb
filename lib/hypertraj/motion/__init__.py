"""Statistical tests on links: whether nodes move, and when the network changed."""
