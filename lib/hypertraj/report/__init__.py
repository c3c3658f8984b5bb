"""A whole run: what it computes, what that says in words, and one self-contained page on it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
