"""The built-in front-ends."""
