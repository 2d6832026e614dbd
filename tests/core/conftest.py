import pytest
from sounds import InProcessWorkers, chirps, encode

from byear import Library


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setattr("byear.ingest.workers.LocalWorkers", InProcessWorkers)


@pytest.fixture
def fresh(tmp_path, in_process):
    """An empty library."""
    with Library(tmp_path / "library") as opened:
        yield opened


@pytest.fixture
def folder(tmp_path):
    """Three tagged recordings: `chirps` 0, 1 and 2."""
    root = tmp_path / "music"
    encode(root / "a/zero.flac", chirps(0), title="Zero Hour", artist="The Nöthings", genre="Hard Rock")
    encode(root / "a/one.mp3", chirps(1), title="One", artist="Artist 1", genre="Pop")
    encode(root / "ab/two.flac", chirps(2), title="Two", artist="Artist 10", genre="Rockabilly")
    return root
