import os

import numpy as np

from arraybench.bench.cache.keys import key
from arraybench.bench.cache.store import Cache, Item


def test_an_item_comes_back_whole(tmp_path, random):
    shapes = {(3, 2): np.float32, (0, 39): np.float32, (5,): np.float64}
    arrays = [(1e12 * random.normal(size=s)).astype(kind) for s, kind in shapes.items()]
    arrays += [np.array(2**62 + 1), np.array([True])]
    Cache(tmp_path).write(key(1), Item({"fünf": [5, None]}, arrays))
    item = Cache(tmp_path).read(key(1))
    assert item.facts == {"fünf": [5, None]}
    np.testing.assert_equal(item.arrays, arrays)
    assert [array.dtype for array in item.arrays] == [array.dtype for array in arrays]


def test_showing_the_size_deletes_nothing(cli, here, monkeypatch):
    monkeypatch.setenv("ARRAYBENCH_CACHE", str(here))
    monkeypatch.setenv("ARRAYBENCH_CACHE_GB", "0")
    Cache().write(key(1), Item("kept"))
    cli("cache", status=0)
    assert Cache().read(key(1))
    cli("cache", "--clear", status=0)
    assert not Cache().read(key(1))


def test_trimming_drops_the_least_recently_used_and_nothing_foreign(tmp_path):
    cache = Cache(tmp_path)
    (tmp_path / "mine.bin").write_text("a user's file")
    for number in range(3):
        cache.write(key(number), Item(arrays=[np.zeros(1000, np.float32)]))
        os.utime(tmp_path / f"{key(number)}.bin", (number, number))
    cache.read(key(0))
    cache.trim(9000e-9)
    assert [cache.read(key(number)) is not None for number in range(3)] == [True, False, True]
    cache.trim(0)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.bin"]
