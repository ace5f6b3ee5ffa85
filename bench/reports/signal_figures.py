"""Figures of signals and directions."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imsave

from arraybench.arrays import Floats
from arraybench.bench.reports.plotting import COLOURS, Styles, short, style_of, styled_figure
from arraybench.bench.results.entry import BeamPattern
from arraybench.bench.tracks.references import References
from arraybench.coherence import diffuse_coherence, mean_over_pairs
from arraybench.stft import Stft


def azimuth_over_time(times: Floats, azimuths: Floats, overall: float | None) -> Figure:
    with styled_figure(height=3.2, width=5.2) as figure:
        axes = figure.subplots()
        axes.plot(
            times, azimuths, ".", color=COLOURS[1], markersize=2.5, rasterized=len(times) > 5000
        )
        if overall is not None:
            axes.axhline(overall, color=COLOURS[2], linewidth=1, label=f"median {overall:.1f}°")
            axes.legend()
        limit = 180 if (abs(azimuths) > 90).any() else 90
        axes.set(xlabel="Time (s)", ylabel="Azimuth (degrees)", ylim=(-limit - 3, limit + 3))
        axes.set(xlim=(0, times.max(initial=0.1)), yticks=range(-limit, limit + 1, limit // 3))
        axes.grid()
    return figure


def snr_histogram(references: References) -> Figure | None:
    """The paper's Figure 2."""
    snrs = [r.snr_db for r in references.utterances.values() if r.snr_db is not None]
    if not snrs:
        return None
    with styled_figure(height=1.9) as figure:
        axes = figure.subplots()
        edges = np.arange(2 * np.floor(min(snrs) / 2), max(snrs) + 2.001, 2)
        axes.hist(snrs, edges.tolist(), color=COLOURS[1], edgecolor="white")
        axes.set(xlabel="SNR (dB)", ylabel="Utterances")
    return figure


def noise_coherence(references: References) -> Figure | None:
    """The paper's Figure 3."""
    if not references.noise_coherence:
        return None
    with styled_figure(height=1.9) as figure:
        positions = np.array(references.microphones)
        draw_coherence(
            figure.subplots(),
            positions,
            {"this corpus": references.noise_coherence},
            references.track.rate,
        )
    return figure


def draw_coherence(
    axes: Axes, positions: Floats, curves: Mapping[str, Sequence[float]], rate: int
) -> None:
    """Mean real coherences up to half the sample rate, against a diffuse field's."""
    frequencies = np.linspace(0, rate / 2, 200)
    theory = mean_over_pairs(diffuse_coherence(positions, frequencies))
    axes.plot(frequencies, theory, "--", label="diffuse field")
    for name, curve in curves.items():
        axes.plot(np.linspace(0, rate / 2, len(curve)), curve, label=short(name))
    axes.set(xlabel="Frequency (Hz)", ylabel="Mean real coherence", xlim=(0, rate / 2))
    axes.grid()
    axes.legend()


def beam_patterns(patterns: Mapping[str, BeamPattern], styles: Styles) -> Figure | None:
    if not patterns:
        return None
    tones = list(next(iter(patterns.values())).gains_db)[:4]
    with styled_figure(height=3) as figure:
        panels = figure.subplots(2, 2, sharex=True, sharey=True)
        for axes, tone in zip(panels.flat, tones, strict=False):
            for name, pattern in list(patterns.items())[: len(COLOURS) - 1]:
                gains = pattern.gains_db.get(tone, [np.nan] * len(pattern.azimuths))
                axes.plot(
                    pattern.azimuths,
                    gains,
                    **style_of(name, styles),
                    markevery=0.3,
                    label=short(name),
                )
            limit = max(pattern.azimuths)
            axes.set(title=f"{tone} Hz", ylim=(-32, 6), xticks=np.linspace(-limit, limit, 5))
            axes.grid()
        figure.legend(handles=panels[0, 0].lines, loc="outside upper center", ncols=2)
        figure.supxlabel("Azimuth (degrees)", fontsize=8)
        figure.supylabel("Gain (dB)", fontsize=8)
    return figure


def spectrogram_png(waveform: Floats, rate: int) -> bytes:
    """A bare picture: time runs to the right, frequency upwards, over 65 dB."""
    decibels = 20 * np.log10(abs(Stft(160, 256).at(rate).analyse(waveform)) + 1e-9)
    content = io.BytesIO()
    top = decibels.max()
    imsave(content, decibels.T, top - 65, top, "magma", "png", "lower")
    return content.getvalue()
