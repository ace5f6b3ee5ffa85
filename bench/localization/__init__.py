"""Localizing a recording, and scoring localizers."""
