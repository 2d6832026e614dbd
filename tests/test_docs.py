"""Runs the manual's examples, in a home folder that holds the demo's music and some queries."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from sounds import RATE, encode
from typer.testing import CliRunner

from byear.cli import app
from byear.demo.queries import simulated_hum
from byear.demo.tunes import TUNES
from byear.media.audio import load

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_A_PERSON = re.compile(r"byear (serve|demo)\b|byear (hum|identify)$")


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def commands(page):
    lines = "\n".join(examples(page, "sh")).replace("\\\n", " ").splitlines()
    called = [shlex.split(line, comments=True) for line in lines if line.startswith("byear ")]
    return [words[1:] for words in called if not NEEDS_A_PERSON.match(" ".join(words))]


@pytest.fixture(scope="module")
def furnished(tmp_path_factory, music, music_folder):
    home = tmp_path_factory.mktemp("home")
    shutil.copytree(music_folder, home / "Music")
    encode(home / "Music/Audiobooks/one.flac", np.random.default_rng(0).uniform(-0.1, 0.1, 2 * RATE))
    first, second = (load(music[name], sample_rate=RATE, max_seconds=99) for name in ("silent-night", "copy"))
    encode(home / "hum.wav", simulated_hum(TUNES["greensleeves"], sample_rate=RATE))
    encode(home / "clip.wav", first[5 * RATE : 11 * RATE])
    encode(home / "show.mp3", np.concatenate([first, second]))
    (home / "hums.csv").write_text(f"query,answer\nhum.wav,{music['greensleeves'].name}\n")
    (home / "clips.csv").write_text(f"query,answer\nclip.wav,{music['silent-night'].name}\n")
    return home


@pytest.fixture
def home(furnished, monkeypatch):
    for variable, value in {
        "HOME": furnished,
        "USERPROFILE": furnished,
        "BYEAR_LIBRARY": furnished / "library",
    }.items():
        monkeypatch.setenv(variable, str(value))
    monkeypatch.chdir(furnished)
    assert CliRunner().invoke(app, ["add", str(furnished / "Music")]).exit_code == 0


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_a_pages_commands_succeed(home, page):
    for arguments in commands(page):
        expanded = [str(Path(word).expanduser()) if word.startswith("~/") else word for word in arguments]
        result = CliRunner().invoke(app, expanded, catch_exceptions=False)
        assert result.exit_code == 0, (arguments, result.output)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page, "python")], ids=lambda page: page.name
)
def test_a_pages_python_runs(home, page):
    exec(compile("\n".join(examples(page, "python")), page.name, "exec"), {})


def test_the_examples_are_found():
    assert len(commands(ROOT / "docs/guide.md")) > 10
    assert len(examples(ROOT / "docs/python.md", "python")) > 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], anchor
