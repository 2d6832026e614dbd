"""Finds simulated lyrics by half-remembered words, and times that.

    python benchmarks/lyrics.py [--tracks 100000]

Words are drawn from 20,000 by Zipf's law. A song has 16 lines of 7, and sings four of them twice more.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from byear.catalog.database import Database
from byear.catalog.lyrics import Lyrics, write_lyrics
from byear.filters import EVERYWHERE

VOCABULARY = np.array([f"w{number}x" for number in range(20_000)])
QUERIES = 50
_RANKS = np.cumsum(1 / (np.arange(len(VOCABULARY)) + 2.7) ** 1.15)


def draw_songs(rng: np.random.Generator, count: int) -> np.ndarray:
    """Places in the vocabulary, (count, lines, words)."""
    return (_RANKS / _RANKS[-1]).searchsorted(rng.random((count, 16, 7)), "right")


def as_text(song: np.ndarray) -> str:
    lines = [" ".join(line) for line in VOCABULARY[song].tolist()]
    return "\n".join(lines + 2 * lines[4:8])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tracks", type=int, default=100_000)
    count, rng = parser.parse_args().tracks, np.random.default_rng(0)
    songs = draw_songs(rng, count)
    with tempfile.TemporaryDirectory() as folder:
        database = Database(Path(folder, "catalog.sqlite"))
        with database.write() as sql:
            for number, song in enumerate(songs):
                write_lyrics(sql, number, [as_text(song)])
        print(f"{database.read('PRAGMA page_count')[0][0] * 4.096 / count:.1f} kB a track")
        for length, wrong in ((2, 0), (4, 0), (7, 0), (5, 1), (7, 1), (7, 2), (14, 2)):
            seconds, hits = [], 0
            for number in rng.integers(count, size=QUERIES):
                words = songs[number].ravel()[rng.integers(90) :][:length].copy()
                words[rng.choice(length, wrong, replace=False)] = rng.integers(300, size=wrong)
                began = time.process_time()
                found = Lyrics(database).search(VOCABULARY[words].tolist(), EVERYWHERE, top=10)
                seconds.append(time.process_time() - began)
                hits += number in [each.track_id for each in found[:10]]
            median, most = 1000 * np.percentile(seconds, [50, 100])
            print(f"{length} words, {wrong} wrong: top10 {hits / QUERIES:.2f}, {median:.0f} to {most:.0f} ms")
        database.close()


if __name__ == "__main__":
    main()
