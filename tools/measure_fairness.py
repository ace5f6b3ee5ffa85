"""Try the score on inputs whose answer is known.

    python tools/measure_fairness.py ladder|levels|gains SPEECH [ENVIRONMENT] [SPLIT]

ladder: less and less noise at one microphone, and ideal masks, must not raise the WER.
levels: a gain or an offset of a front-end's output must not move it.
gains:  1, 3 and 6 dB less noise must read as that gain, over several seeds.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arraybench import bench

PROBES = Path(__file__).with_name("oracle_masks.py")
SEEDS = range(3)


def records(frontends: list[str], **track: Any) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        return bench.run(frontends, size="large", out=scratch, report=False, **track).records()


def ladder(**track: Any) -> Iterator[str]:
    steps = ["oracle-clean[db=0|3|6|12|24|60]", "oracle-clean"]
    for row in records([*steps, f"{PROBES}:ideal-mask[binary=false|true]"], **track):
        yield f"{row['frontend']}: {row['wer']:.2f} %"


def levels(**track: Any) -> Iterator[str]:
    settings = "gain=1|0.001|32768", "offset=0.5"
    for row in records([f"{PROBES}:scaled-das[{setting}]" for setting in settings], **track):
        yield f"{row['frontend']}: {row['wer']:.2f} %"


def gains(**track: Any) -> Iterator[str]:
    for seed in SEEDS:
        for row in records(["oracle-clean[db=1|3|6]"], seed=seed, **track)[1:]:
            figures = (row[key] for key in ("gain_db", "gain_db_low", "gain_db_high"))
            yield "seed {}, {}: {:.2f} dB ({:.2f} to {:.2f})".format(
                seed, row["frontend"], *figures
            )


if __name__ == "__main__":
    measure = {function.__name__: function for function in (ladder, levels, gains)}[sys.argv[1]]
    for line in measure(
        **dict(zip(("speech", "environment", "split"), sys.argv[2:], strict=False))
    ):
        print(line, flush=True)
