"""Requests, answers and settings, written once for the engine, service and clients."""
