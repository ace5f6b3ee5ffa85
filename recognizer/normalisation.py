"""One spelling for references and for what any recognizer writes.

It is the text normaliser that was published with Whisper (Radford et al., 2023, appendix C). That
makes one word of "two oh five" and three of "2 0 5", so here every digit is a word of its own.
"""

import re
from collections.abc import Callable
from functools import cache

lazy from whisper_normalizer.basic import BasicTextNormalizer
lazy from whisper_normalizer.english import EnglishTextNormalizer

_LEADING_ZERO = re.compile(r"(?<![\d.,])0[\d,]*\d")
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[.,]?(?=\d)")


def normalised(text: str, language: str = "en") -> str:
    if not is_english(language):
        return " ".join(_BETWEEN_DIGITS.sub(" ", _normaliser(False)(text)).split())
    # It would read 007 as 7, and it writes a lone 1 as a word.
    text = _LEADING_ZERO.sub(lambda digits: " ".join(digits[0].replace(",", "")), text)
    text = re.sub(r"\bone\b", "1", _normaliser(True)(text))
    return " ".join(_BETWEEN_DIGITS.sub(" ", text).split())


def is_english(language: str) -> bool:
    return language.lower() in {"en", "eng", "english"}


@cache
def _normaliser(english: bool) -> Callable[[str], str]:
    normaliser: Callable[[str], str] = EnglishTextNormalizer() if english else BasicTextNormalizer()
    return normaliser
