"""Localizers: where the talker is, from the past alone."""
