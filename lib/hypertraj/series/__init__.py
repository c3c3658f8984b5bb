"""Time-series analysis of arrays: velocities, Hurst exponents and forecasts. Independent of graphs."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
