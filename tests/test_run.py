"""run.py's choice of Python. Its installing is what `.ci/run` does."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


@pytest.fixture
def clone(tmp_path):
    """With a .venv that an earlier run.py filled, by a Python that is gone."""
    shutil.copy(Path(__file__).parents[1] / "run.py", tmp_path)
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv/installed-test").touch()
    return tmp_path


def test_without_the_python_it_says_what_to_install_and_deletes_nothing(clone):
    (clone / ".python-version").write_text("3.99\n")
    done = subprocess.run([sys.executable, clone / "run.py", "test"], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("byear needs Python 3.99")
    assert (clone / ".venv/installed-test").exists()


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_started_by_another_python_it_makes_the_environment_again_with_the_one_on_the_path(
    clone, monkeypatch
):
    (clone / ".python-version").write_text(f"{VERSION}\n")
    (clone / f"python{VERSION}").symlink_to(Path(sys.executable).resolve())
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    monkeypatch.setenv("PATH", str(clone))
    runpy.run_path(str(clone / "run.py"))["make_environment"]()
    said = subprocess.check_output([clone / ".venv/bin/python", "--version"], text=True)
    assert said.startswith(f"Python {VERSION}.")
    assert not (clone / ".venv/installed-test").exists()
