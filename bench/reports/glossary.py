"""What the words of the leaderboard and the report mean."""

from arraybench.bench.results.entry import DEFAULT_FEATURES, NO_FEATURES, OWN_FEATURES, Entry

LIMITS = (
    "Clean speech is played into a simulated car, or through a room's measured responses, and "
    "noise is added. Nobody spoke in a real car, so no voice is raised against its noise."
)
TERMS = {
    "Front-end": "Software that makes one signal from several microphones, for a recognizer.",
    "mono": "The baseline: one microphone, with no front-end. Its errors are pooled over all.",
    "Track": "One test set and its recognizer: some speech, an environment, a size and a seed.",
    "WER": "The word error rate: words that are wrong, inserted (INS) or deleted (DEL), in percent "
    "of those said.",
    "Reduction": "The percentage of mono's errors that the front-end does not make.",
    "Gain": "How many dB less noise one microphone would need to make as few errors. A question "
    "mark stands where mono's errors are too few to tell.",
    "Interval": "The range that holds the true figure with 95 % confidence, from how much it "
    "varies between speakers.",
    "Against mono": "The verdict of a test at 5 % on that one pair. Among many equal front-ends, "
    "one in twenty will look different.",
    "Rank": "The place by WER. In brackets are the places that the tests leave open.",
    "Bound": "A front-end that is told the truth, such as the noise. It shows what is left to win, "
    "and is not ranked.",
    "Look-ahead": "How long the output waits for later input. It is proved by streaming, or else "
    'probed. "whole" means the whole utterance. A block time is the 99th percentile.',
    "Speed": "Times real time, on one core of the entrant's machine, without the features that "
    "follow a waveform.",
}
DIVISION_NOTES = {
    "fixed": "One recognizer judges all of these, so the table compares the front-ends alone.",
    "retrained": "These change the recognizer too, so some of their gain is not the array's.",
    "learning": "These train on the track's own transcripts, so they are tuned to its words.",
}


def described(entry: Entry) -> str:
    """Its front-end, and what sets this entry apart from others of that front-end."""
    frontend, source = entry.frontend, entry.frontend.source
    is_usual = entry.features in {DEFAULT_FEATURES, NO_FEATURES, OWN_FEATURES}
    is_retrained = entry.recognizer == "retrained" and entry.features != OWN_FEATURES
    sentences = (
        frontend.description,
        "This is the baseline." * entry.is_baseline,
        f"The recognizer gets {entry.features} features in the place of its own." * (not is_usual),
        "The recognizer is trained on this front-end's output." * is_retrained,
        frontend.training_data and f"Trained on: {frontend.training_data}",
        source.repository and f"Source: {source.repository} {source.commit or ''}",
        "It cannot be rerun." * (not source.can_be_rerun),
    )
    return " ".join(filter(None, sentences))
