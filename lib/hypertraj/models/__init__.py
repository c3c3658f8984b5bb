"""Synthetic networks."""

from hypertraj.lazy import exports

__getattr__, __dir__, __all__ = exports(
    __name__,
    {
        "s1": ["s1_graph"],
        "rewiring": ["rewired"],
        "motion": ["moving"],
        "kernel": ["memory_weights", "fractional_time"],
        "activity": ["ActivityModel", "memoryless_activity", "crossover_time"],
        "agents": ["Simulation"],
        "alpha": ["estimate_alpha", "AlphaFit", "link_events"],
    },
)
