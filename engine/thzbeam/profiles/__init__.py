"""Deployments on disk: settings, trained models and measured quality."""
