"""Schemes that find a beam pair between two far-field arrays."""
