"""17 seconds of a restaurant, recorded by "stephan" (SoundBible 1664, public domain)."""

from arraybench.audio import audio_digest
from arraybench.corpora.downloads import Download, github_folder

_DIGEST = "854b4107490859f953e21e7fdaccbbe73905e234051fbe722ed83a85ec404ad9"

DOWNLOAD = Download(
    "restaurant",
    github_folder(
        "rafaelmardojai/blanket",
        "8b1c27aedde1d6ad8053ce5ad351a2924bcdb766",
        "data/resources/sounds",
    ),
    megabytes=1,
    patterns=("coffee-shop.ogg",),
    is_intact=lambda folder: audio_digest(sorted(folder.glob("*.ogg"))) == _DIGEST,
)
