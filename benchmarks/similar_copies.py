"""Whether a degraded copy of a clip has its original as its nearest neighbour among the `similar` set.

    python benchmarks/similar_copies.py SETS WORK

Needs the ffmpeg command.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import common

from byear import Library

COPIES = {
    "20 dB quieter after 5 s of silence, MP3 at 128 kb/s": "-af volume=-20dB,adelay=5s -b:a 128k quiet.mp3",
    "MP3 at 32 kb/s, stereo, 44.1 kHz": "-ac 2 -ar 44100 -b:a 32k poor.mp3",
    "WAV at 16 kHz": "-ar 16000 wide.wav",
    "WAV at 11 kHz": "-ar 11025 middle.wav",
    "WAV at 8 kHz": "-ar 8000 narrow.wav",
}


def rows(sets: Path, work: Path) -> list[common.Row]:
    music = (sets / "similar/library").resolve()
    clips, found = sorted(music.iterdir())[5::10], Counter[str]()
    with Library(work / "similar") as library, tempfile.TemporaryDirectory() as scratch:
        library.add(music, only="similar")
        for clip in clips:
            outputs = " ".join(COPIES.values()).split()
            subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", clip, *outputs], cwd=scratch, check=True)
            for name, options in COPIES.items():
                found[name] += library.similar(Path(scratch, options.split()[-1]))[0].path == clip
    return [common.Row(f"Original first: {name}", f"{found[name]} of {len(clips)}") for name in COPIES]


if __name__ == "__main__":
    common.print_rows(rows(Path(sys.argv[1]), Path(sys.argv[2])))
