"""How a recognizer declares itself."""

from arraybench.declaration import Declaration


def recognizer(
    name: str, *, sample_rate: int = 16000, language: str = "en", max_workers: int | None = None
) -> Declaration:
    """Declare a function `(waveform, *, parameters) -> str` as a recognizer.

    The waveform is one channel of float32 within ±1, at a fixed level. A class works too. It is
    built once per worker, with the parameters, and its instance is called with each waveform. If
    the instance has a text `revision`, only entries with the same one are compared.

    Args:
        name: What tables call it.
        sample_rate: The rate at which it gets its waveforms.
        language: Chooses the text normaliser. A parameter called `language` takes its place.
        max_workers: At most this many copies run at once, as a model on a GPU may need.
    """
    return Declaration(name, "words", sample_rate, max_workers=max_workers, language=language)
