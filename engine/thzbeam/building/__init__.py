"""Profiles from their settings: training, calibration and the held-out report."""
