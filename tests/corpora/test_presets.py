import numpy as np

from arraybench.audio import write_audio
from arraybench.bench.tracks.corpus import Corpus
from arraybench.bench.tracks.track import Track
from arraybench.corpora.environment_files import load_environment


def test_presets_read_the_published_layouts(cli, here, random):
    array = here / "data" / "Honda_CR-V" / "array"
    leads = 16000 * 0.05 / 343 * np.cos(np.radians(180 - 45 * np.arange(8) + 26))
    responses = np.sinc(np.arange(400) - 100 + leads[:, None])
    for name in "d55_w0", "d63_w0", "d55_w2", "pf80_w0":
        write_audio(array / "IRs" / f"{name}.wav", responses, 16000)
    for name in "s0_w0", "s50_w0_ver2", "s50_w2", "s50_w3":
        write_audio(array / "noise" / f"{name}.wav", random.normal(size=(8, 40000)), 16000)
    cli("preset", "cavemove", array.parent, "honda.toml", status=0)
    honda = load_environment("honda.toml")
    assert list(honda.situations) == ["s0_w0", "s50_w0_ver2"]
    assert [s.files[0].stem for s in honda.seats["driver"].responses["s0_w0"]] == [
        "d55_w0",
        "d63_w0",
    ]
    np.testing.assert_allclose(honda.array.positions[[0, 2]], [[-0.05, 0, 0], [0, 0.05, 0]])
    assert honda.sounds[-1].gains[5] == 1.3006
    cli("preset", "cavemove", array.parent, "honda.toml").refuses("exists already")
    cli("preset", "cavemove", array.parent, "open.toml", "--open-windows", status=0)
    assert list(load_environment("open.toml").situations) == ["s0_w0", "s50_w0_ver2", "s50_w2"]

    for number in range(1, 17):
        write_audio(here / "TCAR" / f"ch{number:02}.wav", random.normal(size=(1, 40000)), 16000)
    cli("preset", "demand", "TCAR", "demand.toml", status=0)
    cli("preset", "demand", "TCAR", "b.toml", "--open-windows").refuses("for CAVEMOVE")
    for name, channels in ("demand.toml", 4), ("honda.toml", 8):
        _, scene = next(Corpus.plan(Track.of(environment=name, size="quick")).test[0].scenes())
        assert len(scene.mixture) == channels
