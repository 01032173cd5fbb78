"""Schemes for one large array and a receiver in its near field."""
