"""The commands in a wav.scp that only convert one file. We read that file, and run nothing."""

import re

_FILE = r"""(?P<file>"[^"]+"|'[^']+'|[^-\s|;&<>][^\s|;&<>]*)"""
_RATE = r"(?:[89]\d{3}|[1-9]\d{4,5}|(?:8|16|32|48)k)"  # Audio is resampled to 8 kHz anyway.
_SPH2PIPE = r"(?: (?:-f (?:wav|rif)|-p|-c 1))*"
_FLAC = r"(?: (?:-[cdsf]+|--(?:stdout|decode|silent|totally-silent|force)))*"
_SOX = rf"(?: (?:-t ?wav|-r ?{_RATE}|-b ?(?:16|24|32)|-c ?1|-e signed(?:-integer)?|-[qRD]))*"
_FFMPEG = (
    rf"(?: (?:-f wav|-ar {_RATE}|-ac 1|-(?:acodec|c:a) pcm_s16le|-(?:v|loglevel) \w+|-nostdin))*"
)
_CONVERSIONS = (
    rf"sph2pipe{_SPH2PIPE} {_FILE}{_SPH2PIPE}",
    rf"flac{_FLAC} {_FILE}{_FLAC}",
    rf"sox(?: -[qRD])*(?: -t (?:wav|flac|sph|nist))? {_FILE}{_SOX} -(?: rate {_RATE})?",
    rf"ffmpeg{_FFMPEG} -i {_FILE}{_FFMPEG} (?:-|pipe:1?)",
    rf"cat {_FILE}",
)


def converted_file(command: str) -> str | None:
    """The file whose samples a command passes on, or None if it may do anything else."""
    command = " ".join(command.removesuffix("|").split())
    matches = (re.fullmatch(rf"(?:\S*/)?{pattern}", command) for pattern in _CONVERSIONS)
    return next((match["file"] for match in matches if match), None)


def gives_one_channel(command: str) -> bool:
    """Whether it picks or mixes channels, which leaves only a one-channel file as it is."""
    return bool(re.search(r"\s-a?c\s*1\s", command))
