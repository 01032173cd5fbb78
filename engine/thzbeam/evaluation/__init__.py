"""Simulated links, metrics and comparisons."""
