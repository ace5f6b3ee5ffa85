"""Keeping the official results: filing entries, and rerunning them."""
