"""Beam-training schemes: measurements in, ranked beams and next probes out."""
