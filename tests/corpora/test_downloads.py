import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import soundfile

from arraybench.corpora.downloads import Download
from arraybench.corpora.sources import an4
from arraybench.errors import UserError

GOOD = {"top/audio/a.wav": "right", "top/junk.py": "unwanted"}


def archive(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as zipped:
        for name, data in files.items():
            zipped.writestr(name, data)
    return content.getvalue()


@pytest.fixture
def server():
    """A server on loopback that sends its `body`, less the last `missing` bytes."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(server.body)))
            self.end_headers()
            self.wfile.write(server.body[: len(server.body) - server.missing])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(requests=0, status=200, missing=0, body=archive(GOOD))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def download(server, tmp_path, monkeypatch):
    monkeypatch.setenv("ARRAYBENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    url = f"http://127.0.0.1:{server.server_port}/set.zip"
    return Download(
        "set",
        url,
        1,
        ("audio/*.wav",),
        lambda folder: (folder / "audio/a.wav").read_text() == "right",
    )


def test_a_data_set_downloads_once_with_progress(download, server):
    stages = []
    folder = download.folder(lambda stage, done, total: stages.append(stage))
    assert download.folder() == folder
    assert server.requests == 1
    assert [path.name for path in folder.parent.rglob("*") if path.is_file()] == ["a.wav"]
    assert "Downloading set" in stages[0]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"missing": 30}, "cut short"),
        ({"body": b"<html>Sign in</html>"}, "damaged"),
        ({"body": archive({"top/audio/a.wav": "wrong"})}, "not the published"),
        ({"body": archive({**GOOD, "top/../../audio/b.wav": ""})}, "leaves its folder"),
        ({"status": 404}, "404"),
    ],
)
def test_a_bad_download_keeps_nothing(download, server, tmp_path, fault, cause):
    vars(server).update(fault)
    with pytest.raises(UserError, match=f"{cause}.*yourself.*data.set"):
        download.folder()
    assert list(tmp_path.rglob("*")) == [tmp_path / "data"]


def test_without_a_connection_the_message_says_where_the_files_go(download, server):
    server.shutdown()
    server.server_close()
    with pytest.raises(UserError, match=r"no connection.*data.set"):
        download.folder()


def test_an4_as_wav_passes_the_pinned_digest(shared, download, server):
    folder = shared / "data" / "an4"
    files = {f"top/etc/{path.name}": path.read_bytes() for path in (folder / "etc").iterdir()}
    for recording in an4.read(folder).recordings:
        wav = io.BytesIO()
        soundfile.write(wav, *soundfile.read(recording.path, dtype="int16"), format="WAV")
        files[f"top/{recording.path.relative_to(folder).with_suffix('.wav')}"] = wav.getvalue()
    server.body = archive(files)
    assert len(an4.read(replace(an4.DOWNLOAD, url=download.url).folder()).recordings) == 204
