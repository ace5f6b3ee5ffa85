"""The recognizers' contract, the AURORA HMM, pretrained models, and scoring."""

from arraybench.recognizer.contract import recognizer

__all__ = ["recognizer"]
