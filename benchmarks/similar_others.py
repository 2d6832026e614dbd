"""Runs one peer on a folder, in a process of its own, and saves the distances between its files.

    python benchmarks/similar_others.py bliss|musly FOLDER OUT.npy

It runs in the environment of peers.txt, and Musly needs the ffmpeg command.
"""

import sys
from pathlib import Path

import numpy as np


def bliss(files: list[Path]) -> np.ndarray:
    """Its default: the Euclidean distance between its features of the whole track."""
    from bliss_audio import Song

    features = np.array([Song(str(file)).analysis for file in files])
    return np.linalg.norm(features[:, None] - features, axis=2)


def musly(files: list[Path]) -> np.ndarray:
    """Its default: the timbre method, with mutual proximity, on 30 s from the middle of the track."""
    from pymusly import MuslyJukebox

    jukebox = MuslyJukebox(method="timbre")
    tracks = [jukebox.track_from_audiofile(str(file), 30, -48) for file in files]
    jukebox.set_style(tracks)
    numbered = list(zip(jukebox.add_tracks(tracks), tracks, strict=True))
    return np.array([jukebox.compute_similarity(seed, numbered) for seed in numbered])


if __name__ == "__main__":
    peer, folder, out = sys.argv[1:]
    np.save(out, {"bliss": bliss, "musly": musly}[peer](sorted(Path(folder).iterdir())))
