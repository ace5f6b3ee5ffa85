import numpy as np
import soxr

from arraybench.audio import audio_digest, read_audio, write_audio
from arraybench.corpora import r3vival


def test_a_published_file_and_its_16_khz_copy_give_the_same_responses(
    tmp_path, random, monkeypatch
):
    published, copy = (tmp_path / name / r3vival.file_name(90, 150) for name in ("48", "16"))
    write_audio(published, random.normal(size=(7, 4801)), 48000)
    write_audio(copy, soxr.resample(read_audio(published)[0].T, 48000, 16000).T, 16000)
    lines = (r3vival.line_responses(file.parent, 90, 150) for file in (published, copy))
    np.testing.assert_allclose(*lines, atol=1e-5)

    assert r3vival.read_responses([published])[1] == 48000
    monkeypatch.setitem(r3vival.PUBLISHED_EDITION, audio_digest([copy]), audio_digest([published]))
    (made, rate), (copied, its_rate) = (r3vival.read_responses([f]) for f in (published, copy))
    assert rate == its_rate == 16000
    np.testing.assert_allclose(made, copied, atol=1e-5)
