"""What we write, we read back whole. MMF, MLF and HTK files stand with their modules."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from arraybench.audio import read_audio, write_audio
from arraybench.bench.cache.store import Cache, Item
from arraybench.bench.results import storage
from arraybench.bench.results.entry import Entry
from arraybench.bench.tools.archives import write_archive
from arraybench.bench.tools.feature_files import locate_features, read_features, write_features
from arraybench.frontends.plugins.specs import Spec, parse_specs
from arraybench.tables import csv_text, parse_table

matrices = arrays(
    np.float32,
    array_shapes(min_dims=2, max_dims=2, max_side=12),
    elements=st.floats(width=32, allow_nan=False, allow_infinity=False),
)
words = st.text("abü5_-=+@;,\"'<", min_size=1, max_size=6)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round trips")


@given(matrices, st.sampled_from([8000, 44100, 96000]))
def test_float_audio(folder, audio, rate):
    write_audio(folder / "a.wav", audio, rate)
    np.testing.assert_equal(read_audio(folder / "a.wav"), (audio, rate))


@given(matrices)
def test_numpy_files_and_kaldi_archives(folder, features):
    write_features(folder / "a.npy", features)
    np.testing.assert_array_equal(read_features(folder / "a.npy")[0], features)
    write_archive(folder / "a.ark", [("a", features), ("ü", features.T)])
    read = {name: read_features(*at)[0] for name, at in locate_features(folder / "a.ark").items()}
    np.testing.assert_equal(read, {"a": features, "ü": features.T})


@given(st.lists(matrices, max_size=3), st.dictionaries(words, st.integers()))
def test_cache_items(folder, values, facts):
    Cache(folder).write("key", Item(facts, values))
    np.testing.assert_equal(vars(Cache(folder).read("key")), {"facts": facts, "arrays": values})


@given(st.lists(st.lists(words, min_size=2, max_size=4), min_size=1, max_size=4))
def test_tables(folder, rows):
    table = parse_table(csv_text(rows), folder, is_header=lambda cells: False)
    assert [row.cells for row in table.rows] == rows


@given(st.dictionaries(st.text("ab_", min_size=1), st.text("a1.-/", min_size=1), max_size=3))
def test_front_end_names(parameters):
    spec = Spec("my-beam", None, tuple(sorted(parameters.items())))
    assert parse_specs(str(spec)) == [spec]


def test_every_committed_entry(root, folder):
    files = [path for path in root.glob("results/*/*.json") if path.name != "references.json"]
    assert files
    for entry in (storage.load(path, Entry) for path in files):
        storage.save(folder / "entry.json", entry)
        assert storage.load(folder / "entry.json", Entry) == entry
