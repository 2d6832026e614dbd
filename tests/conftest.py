import os
import subprocess
import sys

import pytest
from hypothesis import settings

from byear import Library
from byear.demo.files import write_music

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _never_the_users_library(tmp_path, monkeypatch):
    monkeypatch.setenv("BYEAR_LIBRARY", str(tmp_path / "default-library"))


@pytest.fixture(scope="session")
def music_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("music")


@pytest.fixture(scope="session")
def music(music_folder):
    """The demo's files, by the name of their tune."""
    return write_music(music_folder)


@pytest.fixture(scope="session")
def library(music, music_folder, tmp_path_factory):
    """A library of `music`, shared by all tests: don't change it."""
    with Library(tmp_path_factory.mktemp("library")) as opened:
        assert not opened.add(music_folder).skipped
        yield opened


@pytest.fixture(scope="session")
def byear():
    """Runs the real command."""

    def run(*arguments, library=None, **options):
        environment = os.environ | ({"BYEAR_LIBRARY": str(library)} if library else {})
        command = [sys.executable, "-m", "byear", *map(str, arguments)]
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=300, **options
        )

    return run
