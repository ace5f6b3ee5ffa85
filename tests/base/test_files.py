import pytest

from arraybench.errors import UserError
from arraybench.files import replacing


def test_a_full_disk_leaves_the_earlier_file_and_no_scratch(tmp_path):
    def fill_the_disk():
        with replacing(tmp_path / "entry.json") as scratch:
            scratch.write_text("half")
            raise OSError(28, "No space left on device")

    (tmp_path / "entry.json").write_text("earlier")
    with pytest.raises(UserError, match=r"entry\.json: No space left"):
        fill_the_disk()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
