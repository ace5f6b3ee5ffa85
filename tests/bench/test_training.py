import numpy as np
import pytest

from arraybench import bench
from arraybench.frontends.networks import load_weights, perceptron, recurrent

torch = pytest.importorskip("torch", reason="training needs the extra `train`")


@pytest.fixture(autouse=True)
def _small_rounds(monkeypatch):
    from arraybench.bench.training import localizers, masks

    monkeypatch.setattr(localizers, "_PDAS_SCENES", 10)
    monkeypatch.setattr(localizers, "_WEIGHTED_STEPS", 2)
    monkeypatch.setattr(masks, "_SCENES", 12)


def test_the_numpy_network_is_torchs(random):
    from arraybench.frontends import learning

    network, inputs = (
        learning.perceptron(5, 7, 7, 3),
        random.normal(size=(2500, 5)).astype(np.float32),
    )
    wanted = network(torch.as_tensor(inputs)).detach().numpy()
    np.testing.assert_allclose(perceptron(learning.arrays_of(network), inputs), wanted, atol=1e-5)


@pytest.mark.parametrize("name", ["pdas", "pdas-weighted", "masks"])
def test_an_interrupted_training_resumes_to_the_same_weights(tmp_path, name):
    def interrupt(stage, done, total):
        if done == 1:
            raise KeyboardInterrupt

    options = {"width": 8, "rounds": 2, "speech": ["synthetic"], "jobs": 1}
    losses = bench.train_network(name, tmp_path / "whole.npz", **options)
    with pytest.raises(KeyboardInterrupt):
        bench.train_network(name, tmp_path / "resumed.npz", progress=interrupt, **options)
    rounds = []
    again = bench.train_network(
        name, tmp_path / "resumed.npz", progress=lambda _, n, __: rounds.append(n), **options
    )

    assert (rounds, again) == ([1, 2], losses)
    np.testing.assert_equal(*(load_weights(tmp_path / f"{n}.npz") for n in ("whole", "resumed")))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed.npz", "whole.npz"]


def test_the_numpy_lstm_is_torchs(random):
    from arraybench.frontends import learning

    network, inputs = learning.Recurrent(5, 7, 2, 3), random.normal(size=(40, 5)).astype(np.float32)
    with torch.no_grad():
        wanted = network.last(network.memory(network.first(torch.as_tensor(inputs)).relu())[0])
    np.testing.assert_allclose(recurrent(learning.arrays_of(network), inputs), wanted, atol=1e-5)


def test_tandem_learns_from_the_track_and_stands_in_its_own_division(here):
    outcome = bench.run("tandem[epochs=8,width=48]", size="quick", report=False)
    _, tandem = outcome.entries
    assert (tandem.division, tandem.features) == ("learning", "own")
    assert tandem.counts.wer < 60  # After a hundred steps. Guessing gives 90.
    assert tandem.behaviour.look_ahead_ms < 150
