import os

import numpy as np

from arraybench.bench.running.cache import Cache, Item
from arraybench.bench.running.keys import key


def test_an_item_comes_back_whole(tmp_path, random):
    arrays = [random.normal(size=shape).astype(np.float32) for shape in ((3, 2), (0, 39), (5,))]
    Cache(tmp_path).write(key(1), Item({"fünf": [5, None]}, arrays))
    item = Cache(tmp_path).read(key(1))
    assert item.facts == {"fünf": [5, None]}
    np.testing.assert_equal(item.arrays, arrays)


def test_trimming_drops_the_least_recently_used_and_nothing_foreign(tmp_path):
    cache = Cache(tmp_path)
    (tmp_path / "mine.bin").write_text("a user's file")
    for number in range(3):
        cache.write(key(number), Item(arrays=[np.zeros(1000)]))
        os.utime(tmp_path / f"{key(number)}.bin", (number, number))
    cache.read(key(0))
    cache.trim(9000e-9)
    assert [cache.read(key(number)) is not None for number in range(3)] == [True, False, True]
    cache.trim(0)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.bin"]
