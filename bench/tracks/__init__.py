"""A track: its record, its corpus, and its audio for other tools."""
