"""The AURORA whole-word recognizer. It knows feature matrices and words, not audio."""
