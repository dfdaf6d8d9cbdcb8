"""Comparisons of models: protocols, the runner, result files and their report."""
