"""One run, as stages in order."""
