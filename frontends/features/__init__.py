"""Feature extraction: the ETSI front-ends, a common plain MFCC and a network, all at 8 kHz."""

from arraybench.frontends.features.kinds import (
    FEATURE_KINDS,
    FRAME_PERIOD,
    checked_kind,
    extract_features,
    parse_kind,
)

__all__ = ["FEATURE_KINDS", "FRAME_PERIOD", "checked_kind", "extract_features", "parse_kind"]
