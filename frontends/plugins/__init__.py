"""Naming, finding and calling a decorated function or class."""
