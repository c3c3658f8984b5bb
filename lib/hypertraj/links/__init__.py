"""Link prediction: the probability of each future link, from a network and its trajectories."""
