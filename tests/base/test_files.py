import pytest

from arraybench.errors import UserError
from arraybench.files import read_text, replacing


def test_a_full_disk_leaves_the_earlier_file_and_no_scratch(tmp_path):
    def fill_the_disk():
        with replacing(tmp_path / "entry.json") as scratch:
            scratch.write_text("half")
            raise OSError(28, "No space left on device")

    (tmp_path / "entry.json").write_text("earlier")
    with pytest.raises(UserError, match=r"entry\.json: No space left"):
        fill_the_disk()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x89HDF\r\n\x1a\n\0\0", "binary file.* Export it"),
        (b"id \0BFM ", "binary file"),
        ("fünf".encode("utf-16"), "Save it as UTF-8"),
        ("fünf".encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_only_text_is_told_to_become_utf8(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_text(tmp_path / "file", advice="Export it.")
