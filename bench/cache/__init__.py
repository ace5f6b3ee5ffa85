"""Keeping what can be recomputed."""
