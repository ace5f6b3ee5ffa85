import hashlib
import io
import os
import shutil
import ssl
import subprocess
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from arraybench.corpora.downloads import Download
from arraybench.corpora.sources import an4, librispeech
from arraybench.errors import UserError

GOOD = {"top/audio/a.wav": "right", "top/junk.py": "unwanted"}


def archive(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as zipped:
        for name, data in files.items():
            zipped.writestr(name, data)
    return content.getvalue()


def tarball(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tarred:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), 0o600
            tarred.addfile(member, io.BytesIO(data))
    return content.getvalue()


@pytest.fixture
def server():
    """A server on loopback that sends one of its `files` or else its `body`.

    The first `good` answers are right. The next `bad` have its `status` and lack `missing` bytes.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            is_bad = server.good < server.requests <= server.good + server.bad
            body = server.files.get(self.path[1:], server.body)
            self.send_response(server.status if is_bad else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) - is_bad * server.missing])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(requests=0, status=200, missing=0, body=archive(GOOD))
        vars(server).update(files={}, good=0, bad=99)
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def download(server, tmp_path, monkeypatch):
    monkeypatch.setenv("ARRAYBENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    url = f"{server.url}/set.zip"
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
        ({"status": 429}, "429.*some minutes"),
        ({"status": 503}, "503.*some minutes"),
    ],
)
def test_a_bad_download_keeps_nothing(download, server, tmp_path, fault, cause):
    vars(server).update(fault)
    with pytest.raises(UserError, match=f"{cause}.*yourself.*data.set"):
        download.folder()
    assert list(tmp_path.rglob("*")) == [tmp_path / "data"]


@pytest.mark.parametrize("fault", [{"status": 429}, {"status": 503}, {"missing": 30}])
def test_a_passing_fault_is_tried_again(download, server, fault):
    vars(server).update(fault, bad=2)
    assert (download.folder() / "audio/a.wav").read_text() == "right"
    assert server.requests == 3


def test_the_files_that_came_are_kept_and_end_up_readable_by_others(download, server, request):
    umask = os.umask(0o022)
    request.addfinalizer(lambda: os.umask(umask))
    names = tuple(f"{number}.wav" for number in range(24))
    files = replace(download, url=server.url, patterns=names, is_intact=lambda folder: True)
    vars(server).update(good=19, missing=30)
    with pytest.raises(UserError, match=r"cut short.*are kept.* 23\.wav"):
        files.folder()
    vars(server).update(requests=0, missing=0)
    folder = files.folder()
    assert server.requests == 5
    assert list(folder.parent.iterdir()) == [folder]
    assert all(path.stat().st_mode & 0o004 for path in [folder, *(folder / n for n in names)])


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_an_untrusted_certificate_is_named_and_the_advice_works(
    download, server, tmp_path, monkeypatch
):
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    secure = replace(download, url=download.url.replace("http:", "https:"))
    with pytest.raises(UserError, match=r"certificate is not trusted.*REQUESTS_CA_BUNDLE"):
        secure.folder()
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "certificate.pem"))
    assert secure.folder().is_dir()


def test_librispeech_keeps_its_selection_of_two_checked_archives(download, server):
    seconds = {
        "9-0000": 3,
        "10-0003": 10,
        "10-0002": 10.1,
        "10-0001": 3,
        "10-0000": 2.9,
        "9-0001": 4,
    }
    for subset, speaker in ("test-clean", 1), ("dev-clean", 2):
        files = {}
        for name, length in seconds.items():
            chapter, flac = name.partition("-")[0], io.BytesIO()
            soundfile.write(flac, np.zeros(round(16000 * length)), 16000, format="FLAC")
            stem = f"LibriSpeech/{subset}/{speaker}/{chapter}/{speaker}"
            files[f"{stem}-{name}.flac"] = flac.getvalue()
            lines = (f"{speaker}-{other} IT'S SO\n" for other in seconds)
            files[f"{stem}-{chapter}.trans.txt"] = "".join(lines).encode()
        server.files[f"{subset}.tar.gz"] = tarball(files)
    local = replace(librispeech.DOWNLOAD, url=server.url, is_intact=lambda folder: True)
    with pytest.raises(UserError, match=r"test-clean\.tar\.gz came with another SHA-256"):
        local.folder()

    hashes = {name: hashlib.sha256(body).hexdigest() for name, body in server.files.items()}
    folder = replace(local, archives=hashes).folder()
    recordings = librispeech.read(folder).recordings
    assert [(recording.part, recording.id) for recording in recordings] == [
        *(("test", f"1-{name}") for name in ("10-0001", "10-0003", "9-0000", "9-0001")),
        *(("dev", f"2-{name}") for name in ("10-0001", "10-0003", "9-0000")),
    ]
    assert (recordings[0].speaker, recordings[0].words) == ("1", ("it's", "so"))
    assert set(folder.rglob("*.flac")) == {recording.path for recording in recordings}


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
