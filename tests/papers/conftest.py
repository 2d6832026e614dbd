import shutil

import pytest

from byear import Library
from byear.demo.files import write_audio
from byear.demo.queries import simulated_hum
from byear.demo.tunes import TUNES


@pytest.fixture(scope="package")
def own_library(library, tmp_path_factory):
    """A copy of the shared library, which the published methods may write to."""
    with Library(shutil.copytree(library.path, tmp_path_factory.mktemp("papers") / "library")) as opened:
        yield opened


@pytest.fixture(scope="package")
def hums(tmp_path_factory):
    """A folder with simulated hums of two MIDI files and a recording, each named after its tune."""
    folder = tmp_path_factory.mktemp("hums")
    for tune in ("twinkle", "happy-birthday", "ode-to-joy"):
        write_audio(folder / f"{tune}.wav", simulated_hum(TUNES[tune], sample_rate=8000), sample_rate=8000)
    return folder
