"""Learning from recorded sweeps. It needs NumPy alone."""
