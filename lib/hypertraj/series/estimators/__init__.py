"""Estimators of the Hurst exponent, and model selection among motion models."""
