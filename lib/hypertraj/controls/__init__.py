"""Controls that test whether a low Hurst exponent comes from the network or from the embedding."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
