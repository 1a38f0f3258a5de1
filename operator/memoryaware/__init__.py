"""Batch jobs on Kubernetes that say why they failed and come back with more memory."""

__version__ = "0.3.0"
