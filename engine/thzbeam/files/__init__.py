"""Users' files: sweeps and channels in, beam tables out."""
