"""Nothing leaves the machine, and nothing is forgotten or broken for good."""

import mmap
import os
import shutil
import sqlite3
import subprocess
import sys
import weakref
from contextlib import closing
from pathlib import Path

import pytest
from sounds import RATE, chirps, encode

from byear import Library
from byear.demo.queries import simulated_hum
from byear.demo.tunes import TUNES

ONLY = "identify"
NO_NETWORK = """
import sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        open(%r, "a").write(event)
sys.addaudithook(refuse)
"""


def test_a_fresh_home_gets_nothing_but_the_library(folder, tmp_path):
    home, hooks = tmp_path / "home", tmp_path / "hooks"
    home.mkdir()
    hooks.mkdir()
    (hooks / "sitecustomize.py").write_text(NO_NETWORK % str(home / "contacted"))
    hum = encode(tmp_path / "hum.wav", simulated_hum(TUNES["greensleeves"], sample_rate=RATE))
    # CI=true alone would turn onnxruntime's telemetry off, so nothing is inherited.
    environment = {
        "HOME": str(home),
        "BYEAR_LIBRARY": str(home / "ours"),
        "PYTHONPATH": os.pathsep.join([str(hooks), *sys.path]),
    }
    for words in (["add", folder], ["hum", hum], ["similar", "One"], ["identify", hum], ["duplicates"]):
        subprocess.run(
            [sys.executable, "-m", "byear", *words], env=environment, check=True, capture_output=True
        )
    assert [path.name for path in home.iterdir()] == ["ours"]


@pytest.mark.parametrize("unplugged", ["missing", "empty", "littered", "linked"])
def test_remove_missing_spares_a_disk_that_is_away_unless_it_is_named(fresh, folder, tmp_path, unplugged):
    disk = encode(tmp_path / "media/disk/song.wav", chirps(5)).parent
    named = folder / "link" if unplugged == "linked" else disk
    if unplugged == "linked":
        named.symlink_to(disk)
    fresh.add([folder] if unplugged == "linked" else [folder, disk], only=ONLY)
    (folder / "a/one.mp3").unlink()
    disk.rename(tmp_path / "elsewhere")
    if unplugged in ("empty", "littered"):
        (disk / ("lost+found" if unplugged == "littered" else "")).mkdir(parents=True)
    left_out = fresh.left_out(ONLY)
    assert (left_out.away_folders, left_out.away, left_out.deleted) == ((named,), 1, 1)
    assert [fresh.remove(paths, missing=True) for paths in ((), named.parent, named)] == [1, 0, 1]


@pytest.mark.parametrize("met_by", ["add", "search"])
def test_a_bad_byte_in_a_feature_has_that_track_redone(fresh, folder, met_by):
    fresh.add(folder, only=ONLY)
    key = fresh.find("Two").key
    with closing(sqlite3.connect(fresh.path / "catalog.sqlite")) as catalog, catalog:
        catalog.execute(
            "UPDATE features SET data = CAST(x'ff' || substr(data, 2) AS BLOB) WHERE key = ?", [key]
        )
    shutil.rmtree(fresh.path / "index")
    with Library(fresh.path) as library:
        if met_by == "search":
            assert [match.title for match in library.identify(chirps(1), sample_rate=RATE)] == ["One"]
            assert library.pending(ONLY) == 1
        assert library.add(only=ONLY).analysed == 1
        assert [match.title for match in library.identify(chirps(2), sample_rate=RATE)] == ["Two"]


def test_indexes_work_where_a_mapped_file_cant_be_deleted_or_replaced(fresh, folder, monkeypatch):
    maps = weakref.WeakKeyDictionary()

    class Tracked(mmap.mmap):
        def __init__(self, descriptor, *_, **__):
            maps[self] = os.fstat(descriptor).st_ino

    def as_on_windows(function):
        def guarded(*paths, **options):
            if os.path.exists(paths[-1]) and Path(paths[-1]).stat().st_ino in maps.values():  # noqa: PTH110
                raise PermissionError(13, "The process cannot access the file")
            return function(*paths, **options)

        return guarded

    monkeypatch.setattr("byear.index.segment.mmap.mmap", Tracked)
    for name in ("unlink", "replace", "rename"):
        monkeypatch.setattr(os, name, as_on_windows(getattr(os, name)))
    fresh.add(folder, only=ONLY)
    with Library(fresh.path) as reader:
        for seed in (3, 4, 3):
            assert len(reader.identify(chirps(1), sample_rate=RATE)) == 1
            encode(folder / "new.wav", chirps(seed))
            fresh.add(only=ONLY)
            assert [match.title for match in reader.identify(chirps(seed), sample_rate=RATE)] == ["new"]
        assert list(fresh.path.glob("index/*/*/*.retired"))
    fresh.add(only=ONLY)
    assert [path.suffix for path in fresh.path.glob("index/*/*/*")] == [".segment"]


KERNEL = """
from byear.kernels import kernel
from byear.inner import inner

@kernel
def outer():
    return inner()
"""


def run_kernel(package, value, **environment):
    inner = f"from byear.kernels import kernel\n@kernel\ndef inner():\n    return {value}\n"
    (package / "inner.py").write_text(inner)
    if not (package / "outer.py").exists():
        (package / "outer.py").write_text(KERNEL)
    code = f"import byear; byear.__path__.append({str(package)!r})"
    code += "; from byear.outer import outer; print(outer())"
    environment = {
        name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"
    } | environment
    return subprocess.check_output([sys.executable, "-B", "-c", code], env=environment, text=True).strip()


def test_a_kernel_follows_a_change_in_a_module_that_it_calls(tmp_path):
    assert run_kernel(tmp_path, 1) == "1"
    assert list(tmp_path.glob("__pycache__/outer*.nbc"))
    assert run_kernel(tmp_path, 2) == "2"


def test_a_kernel_runs_with_nowhere_to_keep_it(tmp_path):
    (tmp_path / "__pycache__").touch()
    assert run_kernel(tmp_path, 3, HOME=os.devnull, XDG_CACHE_HOME=os.devnull) == "3"


def test_any_name_prints_in_an_ascii_locale(byear, fresh, folder, monkeypatch):
    fresh.add(folder, only=[ONLY, "similar"])
    for name, value in {
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONIOENCODING": "ascii",
    }.items():
        monkeypatch.setenv(name, value)
    for words in (["list"], ["similar", "One"], ["playlist", "One", "--json"], ["add", "--help"]):
        result = byear(*words, library=fresh.path)
        assert (result.returncode, "Traceback" in result.stderr) == (0, False), words


FILLING = """
import sys
import numpy as np
from byear.kernels import kernel

@kernel
def flat(values):
    return np.full(len(values), values[0])

print(flat(np.array([3, 1, 2])), sum(flat.stats.cache_hits.values()), "numba.np.linalg" in sys.modules)
print(flat(np.array([0.5, 0.2], sys.argv[1])))
"""


def test_a_kept_kernel_loads_without_the_compiler_which_still_serves_new_types(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    (script := tmp_path / "filling.py").write_text(FILLING)
    first, second = (subprocess.check_output([sys.executable, script, kind], text=True) for kind in "fd")
    assert first.splitlines() == ["[3 3 3] 0 True", "[0.5 0.5]"]
    assert second.splitlines() == ["[3 3 3] 1 False", "[0.5 0.5]"]
