import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

from arraybench import bench
from arraybench.audio import resample, write_audio
from arraybench.bench.training import voices
from arraybench.corpora.downloads import Download
from arraybench.corpora.levels import active_power
from arraybench.corpora.sources import load_speech
from arraybench.errors import UserError
from arraybench.frontends.features import phonetic
from arraybench.frontends.networks import masking
from arraybench.frontends.networks.inference import load_weights, perceptron, recurrent
from arraybench.progress import silent

torch = pytest.importorskip("torch", reason="training needs the extra `train`")


@pytest.fixture(autouse=True)
def _small_rounds(monkeypatch):
    from arraybench.bench.training import localizers, masks, networks

    monkeypatch.setattr(localizers, "_PDAS_SCENES", 10)
    monkeypatch.setattr(localizers, "_WEIGHTED_STEPS", 2)
    monkeypatch.setattr(masks, "_SCENES", 4)
    monkeypatch.setattr(masks, "_BATCH", 4)
    monkeypatch.setattr(networks, "_MINUTES", 0.5)


def test_the_numpy_network_is_torchs(random):
    from arraybench.frontends.networks import learning

    network, inputs = (
        learning.perceptron(5, 7, 7, 3),
        random.normal(size=(2500, 5)).astype(np.float32),
    )
    wanted = network(torch.as_tensor(inputs)).detach().numpy()
    np.testing.assert_allclose(perceptron(learning.arrays_of(network), inputs), wanted, atol=1e-5)


@pytest.mark.parametrize("name", ["pdas", "pdas-weighted", "masks"])
def test_an_interrupted_training_resumes_to_the_same_weights(tmp_path, name):
    def interrupt(stage, done, total):
        if stage.startswith("Training") and done == 1:
            raise KeyboardInterrupt

    options = {"width": 8, "rounds": 2, "speech": ["synthetic"], "jobs": 1}
    losses = bench.train_network(name, tmp_path / "whole.npz", **options)
    with pytest.raises(KeyboardInterrupt):
        bench.train_network(name, tmp_path / "resumed.npz", progress=interrupt, **options)
    steps = []
    again = bench.train_network(
        name, tmp_path / "resumed.npz", progress=lambda *step: steps.append(step), **options
    )

    rounds = [done for stage, done, _ in steps if stage.startswith("Training")]
    assert (rounds, again) == ([1, 2], losses)
    np.testing.assert_equal(*(load_weights(tmp_path / f"{n}.npz") for n in ("whole", "resumed")))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed.npz", "whole.npz"]


def test_the_numpy_lstm_is_torchs(random):
    from arraybench.frontends.networks import learning

    network, inputs = learning.Recurrent(5, 7, 2, 3), random.normal(size=(40, 5)).astype(np.float32)
    with torch.no_grad():
        wanted = network.last(network.memory(network.first(torch.as_tensor(inputs)).relu())[0])
    np.testing.assert_allclose(recurrent(learning.arrays_of(network), inputs), wanted, atol=1e-5)


def test_the_numpy_mask_network_is_torchs(random, monkeypatch):
    from arraybench.bench.training.masks import Masker
    from arraybench.frontends.networks import learning

    monkeypatch.setattr(learning, "lower_precision", lambda _: nullcontext())
    network = torch.nn.ModuleDict({"guide": Masker(3, 8, 2)})
    cues = random.normal(size=(30, 3, masking.COLUMNS)).astype(np.float32)
    (wanted,) = network["guide"].logits(torch.as_tensor(cues[None])).sigmoid().detach().numpy()
    ours = masking.network_mask(learning.arrays_of(network), "guide", cues)
    np.testing.assert_allclose(ours, wanted, atol=1e-5)


def test_muon_takes_the_steps_of_torchs_own():
    from arraybench.frontends.networks.muon import Muon

    torch.manual_seed(0)
    ours, theirs = (torch.zeros(12, 30, requires_grad=True) for _ in range(2))
    options = {"weight_decay": 0.05, "adjust_lr_fn": "match_rms_adamw"}
    optimisers = Muon([ours]), torch.optim.Muon([theirs], **options)
    for gradient in torch.randn(5, 12, 30):
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.1
            optimiser.step()
    assert (ours - theirs).norm() < 0.03 * theirs.norm()  # torch's rounds to 8 bits.


@pytest.mark.parametrize(
    ("name", "kind", "member"),
    [
        ("librispeech-train", "gztar", "LibriSpeech/train-clean-5/19/198/19-198-0000.flac"),
        ("speechocean762", "zip", "speechocean762-6139/WAVE/SPEAKER0001/000010011.WAV"),
    ],
)
def test_the_publishers_archives_give_voices(here, monkeypatch, name, kind, member):
    write_audio(here / "packed" / member, load_speech("synthetic").recordings[0].load()[None], 8000)
    packed = Path(shutil.make_archive("a", kind, here / "packed", Path(member).parts[0])).absolute()
    monkeypatch.setenv("ARRAYBENCH_DATA", str(here / "data"))
    monkeypatch.setattr(Download, "_fetch", lambda *_: [packed])
    (here / "data").mkdir()
    with pytest.raises(UserError, match="not the published one"):
        voices.load_voices(name, 1, silent)
    monkeypatch.setitem(voices._DIGESTS, name, voices._digest(here / "packed"))
    ((clip,),) = voices.load_voices(name, 1, silent)
    assert active_power(clip[None], 16000) == pytest.approx(1, rel=1e-3)


def test_the_numpy_phonetic_network_is_torchs_also_across_its_blocks(random, monkeypatch):
    from arraybench.frontends.networks import learning, phonetic_learning

    monkeypatch.setattr(phonetic, "_BLOCK_STEPS", 30)
    monkeypatch.setattr(phonetic_learning, "lower_precision", lambda _: nullcontext())
    network, waveform = phonetic_learning.Phonetic(16, 5), random.normal(0, 0.03, 16000)
    ours = phonetic.phonetic_features(waveform.astype(np.float32), learning.arrays_of(network))
    steps = phonetic.in_steps(phonetic.log_bands(waveform)).astype(np.float32)
    (wanted,) = network(torch.as_tensor(steps[None])).detach().numpy()
    np.testing.assert_allclose(ours, wanted[: len(ours)], atol=1e-4)


def test_the_phonetic_network_learns_from_a_folder_and_a_teacher(cli, here, monkeypatch):
    from arraybench.bench.training import phonetic as course
    from arraybench.bench.training import teacher

    def spectral_teacher(waveform):
        """Stands in for Whisper, which is a download."""
        bands = phonetic.log_bands(resample(waveform, 16000))[:-1:2]
        return np.tanh(bands @ np.random.default_rng(0).normal(0, 0.2, (32, 160)))

    monkeypatch.setattr(teacher, "_whisper", lambda: spectral_teacher)
    for name, value in {"_BATCHES": 30, "_BATCH": 2, "_TALKS": 20, "_NOISES": 3}.items():
        monkeypatch.setattr(course, name, value)
    for recording in load_speech("synthetic").recordings[:60]:
        path = here / "speech" / recording.speaker / f"{recording.id}.wav"
        write_audio(path, recording.load()[None], 8000)
    (here / "speech" / "empty.ogg").touch()

    first, *_, last = bench.train_network(
        "phonetic", "a.npz", width=48, rounds=3, speech=["speech"]
    )
    assert last < 0.8 * first
    features = phonetic.phonetic_features(recording.load(), load_weights(here / "a.npz"))
    assert features.shape[1] == 39
    (here / "nothing").mkdir()
    cli("train-network", "phonetic", "b.npz", "--speech", "nothing").refuses("holds no speech")


def test_tandem_learns_from_the_track_and_stands_in_its_own_division(here):
    outcome = bench.run("tandem[epochs=2]", size="quick", report=False)
    mono, tandem = outcome.entries
    assert (tandem.division, tandem.features) == ("learning", "own")
    assert tandem.counts.wer < mono.counts.wer
    # The beam, and then the network at least or the AFE at most, whose last part is faint.
    assert 31 + 70 - 2 <= tandem.behaviour.look_ahead_ms <= 31 + 99
