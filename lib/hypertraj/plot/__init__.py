"""Figures. A function draws on the ``ax`` that it is given and returns it, or returns a figure."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
