"""Handing the benchmark's audio to other tools, and running a front-end on a user's."""
