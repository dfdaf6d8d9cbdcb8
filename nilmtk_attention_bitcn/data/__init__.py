"""Readings as NumPy arrays: regular series, training crops, simulated homes."""
