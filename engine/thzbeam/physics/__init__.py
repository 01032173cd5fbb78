"""Arrays, beams, codebooks, propagation and radios. See docs/conventions.md."""
