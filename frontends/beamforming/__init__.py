"""The parts of beamformers, as pure functions.

Spectra are (channels, frames, bins) and already aligned on the talker, so that the expected
steering vector is all ones. Weights change from block to block of frames: covariances are
(blocks, bins, channels, channels), and vectors (blocks, bins, channels). A whole-utterance
beamformer has a single block.
"""
