"""Trajectories of temporal networks in the hyperbolic disc, and their memory."""

from hypertraj.lazy import exports

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = exports(
    __name__,
    {
        "temporal.read": ["read_temporal"],
        "temporal.network": ["TemporalNetwork"],
        "embedding.api": ["embed", "Embedding"],
        "tracking.run": ["track"],
        "tracking.results": ["save", "load"],
        "series.estimate": ["hurst", "hurst_fit"],
        "series.intervals": ["hurst_interval"],
        "series.generate": ["fbm"],
        "series.forecasting": ["forecast"],
        "series.predictive": ["Forecast"],
        "series.backtesting": ["backtest"],
        "links.api": ["forecast_links", "LinkForecast"],
        "links.evaluate": ["backtest_links"],
        "series.table": ["exponents"],
        "controls.diagnosis": ["diagnose"],
        "models.caputo": ["solve_caputo"],
    },
    modules=("temporal.datasets", "models", "series", "controls", "plot"),
)
