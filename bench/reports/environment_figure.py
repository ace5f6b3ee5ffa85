"""The figure of an inspected environment."""

import numpy as np
from matplotlib.figure import Figure

from arraybench.bench.reports.plotting import plain_log_ticks, short, styled_figure
from arraybench.bench.reports.signal_figures import draw_coherence
from arraybench.coherence import mean_over_pairs
from arraybench.corpora.inspection import RATE, STFT, Inspection
from arraybench.corpora.responses import arrival
from arraybench.corpora.reverberation import decay_powers

_MOST_LINES = 7


def environment_figure(inspection: Inspection) -> Figure:
    """The first responses' start, all decays, and each situation's spectrum and coherence."""
    with styled_figure(height=6.4, width=9.5) as figure:
        (onset, decay), (spectrum, coherence) = figure.subplots(2, 2)
        first = inspection.responses[0]
        early = first.responses[:, max(arrival(first.responses) - 8, 0) :][:, :64]
        for channel, response in enumerate(early / abs(early).max()):
            onset.plot(1000 * np.arange(len(response)) / RATE, response + channel, linewidth=1)
        onset.set(
            title=short(first.name), xlabel="Time (ms)", ylabel="Channel", yticks=range(len(early))
        )

        for facts in inspection.responses[:_MOST_LINES]:
            remaining = np.cumsum(decay_powers(facts.responses, RATE)[::-1])[::-1] + 1e-20
            times = np.arange(len(remaining)) / RATE
            decay.plot(times, 10 * np.log10(remaining / remaining[0]), label=short(facts.name))
        decay.set(xlabel="Time (s)", ylabel="Remaining energy (dB)", ylim=(-60, 2))

        noises = inspection.noises[:_MOST_LINES]
        for number, noise in enumerate(noises, start=1):
            frequencies = STFT.frequencies(RATE)[1:]
            spectrum.semilogx(
                frequencies, noise.spectrum_db[1:], f"C{number}", label=short(noise.name)
            )
        spectrum.set(xlabel="Frequency (Hz)", ylabel="Noise spectrum (dB)")
        plain_log_ticks(spectrum)
        for axes in decay, spectrum:
            axes.grid()
            axes.legend()
        if len(inspection.positions) > 1:
            curves = {noise.name: mean_over_pairs(noise.coherence).tolist() for noise in noises}
            draw_coherence(coherence, inspection.positions, curves, RATE)
    return figure
