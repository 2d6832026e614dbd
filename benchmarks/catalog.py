"""Filters, words, albums and watching, in a large library of synthetic tracks with realistic tags.

python benchmarks/catalog.py WORK [SIZE]
"""

import shutil
import sys
import threading
import time
import wave
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import Row, add_synthetic, median_seconds, print_rows
from lyrics import as_text, draw_songs

from byear import Library
from byear.keys import key_name
from byear.results import Tags
from byear.timbre.analysis import SOUND, write_vector
from byear.timbre.neighbours import unit

FILTERS = [
    {"artist": "artist 77"},
    {"genre": "genre 3"},
    {"bpm": "120-130"},
    {"key": "8A,9A"},
    {"year": "1980s"},
    {"style": "mellow acoustic"},
    {"bpm": "100-140", "key": "8A", "year": "1970-2010"},
]
_STYLES = ("mellow", "acoustic", "rock", "pop", "dance", "jazz", "instrumental", "female vocalists")


def tags_of(number: int) -> Tags:
    rng, album = np.random.default_rng(number), number // 10
    values = {
        "title": f"Song {rng.integers(50_000)} of word{rng.integers(5000)}",
        "artist": f"Artist {album // 3}",
        "album_artist": f"Artist {album // 3}",
        "album": f"Album {album}",
        "genre": f"Genre {album % 20}",
        "year": 1960 + album % 65,
        "track_number": number % 10 + 1,
        "bpm": rng.integers(70, 180),
        "musical_key": key_name(int(rng.integers(12)), minor=bool(number % 2)),
        "lyrics": as_text(draw_songs(rng, 1)[0]),
    }
    return {name: (str(value),) for name, value in values.items()} | {
        "style": tuple(map(str, rng.choice(_STYLES, 3, replace=False)))
    }


def tagged_library(work: Path, size: int) -> tuple[Path, Path]:
    path, files = work / f"tagged-{size}", work / f"tagged-{size}-files"
    if not (path / "filled").exists():
        rng = np.random.default_rng(0)
        vectors = ({SOUND: write_vector(unit(rng.normal(size=128)))} for _ in range(size))
        add_synthetic(path, files, vectors, tags_of=tags_of)
        with Library(path) as library:
            library.add(files, only="similar")
        (path / "filled").touch()
    return path, files


def seconds_until_searchable(library: Library, folder: Path) -> float:
    """From the last write of a new file, with `watch` running."""
    stop, added = threading.Event(), threading.Semaphore(0)
    options = {"stop": stop, "on_report": lambda _: added.release(), "only": "similar"}
    watcher = threading.Thread(target=library.watch, kwargs=options)
    watcher.start()
    folder.mkdir()
    for seed in range(2):  # the first waits for the scan with which watching begins
        with wave.open(str(folder / f"{seed}.wav"), "wb") as file:
            file.setparams((1, 2, 16_000, 0, "NONE", ""))
            file.writeframes(np.random.default_rng(seed).integers(-9000, 9000, 240 * 16_000, "i2").tobytes())
        written = time.perf_counter()
        added.acquire()
    seconds = time.perf_counter() - written
    stop.set()
    watcher.join()
    shutil.rmtree(folder)
    library.remove(folder)
    return seconds


def rows(work: Path, size: int) -> Iterator[Row]:
    path, files = tagged_library(work, size)
    with Library(path) as library:
        seed = library.tracks(limit=1)[0]
        timed = {
            "60 tracks by words, and their count": (
                lambda words: library.page(words, limit=60),
                ["word77", "song 12"],
            ),
            "60 tracks by the slowest filter, and their count": (
                lambda by: library.page(limit=60, **by),
                FILTERS,
            ),
            "`similar` with the slowest filter": (lambda by: library.similar(seed, **by), FILTERS),
        }
        for what, (ask, cases) in timed.items():
            seconds = max(median_seconds(ask, [case] * 3) for case in cases)
            yield Row(what, f"{1000 * seconds:.0f} ms", "100 ms", seconds <= 0.1)
        for what, ask in {"All albums": library.albums, "All artists": library.artists}.items():
            yield Row(what, f"{1000 * median_seconds(ask, [''] * 3):.0f} ms")
        seconds = seconds_until_searchable(library, files / "new")
        yield Row(
            "`--watch`: from a file's last write until it is found", f"{seconds:.1f} s", "10 s", seconds <= 10
        )


if __name__ == "__main__":
    print_rows(rows(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 100_000))
