"""`duplicates` on a set of re-encodes, trims, excerpts and near misses. Needs ffmpeg.

    duplicates.py SETS DATA WORK [--seed N]

Each source (a soundtrack, a labelled clip, a karaoke mix) gets two random copies and, one time in two, an
excerpt. The near misses are each mix's backing, its voice, the mix with the voice 12 dB down, and other
people's performances of its song. Those may have the same backing, so a song has only one in the set.
"""

import argparse
import csv
import json
import random
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from common import Row, print_rows

from byear import Library

SEED = 3  # the rules were chosen on seeds 0 to 2
SECONDS = 45
TRIM = "silenceremove=start_periods=1:start_threshold=-50dB"
COPIES = {
    "flac": (".flac", "anull", []),
    "mp3 192k": (".mp3", "anull", ["-b:a", "192k", "-compression_level", "7"]),
    "mp3 64k mono": (".mp3", "anull", ["-b:a", "64k", "-ac", "1", "-compression_level", "7"]),
    "mp3 64k 22 kHz": (".mp3", "aresample=22050", ["-b:a", "64k", "-compression_level", "7"]),
    "aac 96k": (".m4a", "anull", ["-b:a", "96k", "-aac_coder", "fast"]),
    "opus 48k": (".opus", "anull", ["-b:a", "48k", "-compression_level", "3"]),
    "vorbis q2": (".ogg", "anull", ["-q:a", "2"]),
    "18 dB down": (".wav", "volume=-18dB", []),
    "4 dB up": (".wav", "volume=4dB", []),
    "silence trimmed": (".mp3", f"{TRIM},areverse,{TRIM},areverse", ["-compression_level", "7"]),
    "silence added": (".ogg", "adelay=2345:all=1,apad=pad_dur=5", []),
}


def build(sets: Path, data: Path, folder: Path, seed: int) -> dict[str, dict[str, object]]:
    """Writes the files, and returns each one's source and kind, by name."""
    chance, truth = random.Random(seed), {}
    folder.mkdir(parents=True, exist_ok=True)

    def write(source: str, inputs: list[object], graph: str, *, varied: bool = True) -> None:
        padded = f"{graph},adelay={chance.randrange(2000)}:all=1,apad=pad_dur={chance.uniform(0, 3):.2f}"
        outputs = [("original", 0.0, ".wav", "anull", [])]
        if varied:
            outputs += [(kind, 0.0, *COPIES[kind]) for kind in chance.sample(sorted(COPIES), 2)]
            if chance.random() < 0.5:
                start = round(chance.uniform(4, 12), 3)
                cut = f"atrim=start={start}:duration={chance.uniform(8, 15):.2f},asetpts=PTS-STARTPTS"
                outputs.append(("excerpt", start, ".mp3", cut, ["-compression_level", "7"]))
        graph = f"{padded},asplit={len(outputs)}" + "".join(f"[in{i}]" for i in range(len(outputs)))
        options: list[object] = []
        for i, (kind, start, suffix, change, encoding) in enumerate(outputs):
            name = f"{chance.getrandbits(48):012x}{suffix}"
            truth[name] = {"source": source, "kind": kind, "start": start}
            graph += f";[in{i}]{change}[out{i}]"
            options += ["-map", f"[out{i}]", "-map_metadata", -1, *encoding, folder / name]
        command = ["ffmpeg", "-v", "error", "-y", *inputs, "-filter_complex", graph, *options]
        subprocess.run(list(map(str, command)), check=True)

    listings = sorted(sets.glob("debian/*/tracks.txt"))
    soundtracks = [each.parent / line for each in listings for line in each.read_text().splitlines()]
    for track in chance.sample(soundtracks, 40):
        part = chance.choice([["-t", SECONDS], ["-sseof", -SECONDS]])  # with a fade in, or a fade out
        write(str(track.relative_to(sets)), [*part, "-i", track], "[0:a]aresample=44100")
    with (data / "labelled/labels.csv").open() as file:
        by_artist = {row["artist"]: row["file"] for row in csv.DictReader(file)}  # some have a song twice
    for name in chance.sample(sorted(by_artist.values()), 30):
        write(name, ["-i", data / "labelled" / name], "[0:a]aresample=44100")
    with (data / "karaoke/queries.csv").open() as file:
        sung_twice = {row["performance"]: row["answers"].split("|") for row in csv.DictReader(file)}
    others = sorted({path.name.split(".")[0] for path in data.glob("karaoke/*.opus")} - set(sung_twice))
    for name in [*sorted(sung_twice), *chance.sample(others, 15)]:
        voice, backing = (
            ["-t", SECONDS, "-i", data / f"karaoke/{name}.{part}.opus"] for part in ("voice", "backing")
        )
        write(f"{name} mix", voice + backing, "amix,aresample=32000")
        write(f"{name} quiet voice", voice + backing, "amix=weights=1 4,aresample=32000", varied=False)
        write(f"{name} voice", voice, "[0:a]aresample=32000", varied=False)
        if all(name < other for other in sung_twice.get(name, [])):
            write(f"{name} backing", backing, "[0:a]aresample=32000", varied=False)
    return truth


def rows(sets: Path, data: Path, work: Path, seed: int = SEED) -> Iterator[Row]:
    folder = work / f"duplicates-{seed}"
    if not (folder / "truth.json").exists():
        truth = build(sets, data, folder / "music", seed)
        (folder / "truth.json").write_text(json.dumps(truth))
    truth = json.loads((folder / "truth.json").read_text())
    with Library(folder / "library") as library:
        library.add(folder / "music", only=["identify"])
        library.duplicates()
        began = time.perf_counter()
        groups = library.duplicates()
        seconds = time.perf_counter() - began

    found, false = set(), 0
    for group in groups:
        whole = {track.path.name: truth[track.path.name] for track in group.tracks}
        parts = {each.track.path.name: truth[each.track.path.name] for each in group.excerpts}
        mixed = len({about["source"] for about in (whole | parts).values()}) > 1
        false += mixed or any(about["kind"] == "excerpt" for about in whole.values())
        if not mixed:
            found |= {name for name, about in parts.items() if about["kind"] == "excerpt"}
            if any(about["kind"] == "original" for about in whole.values()):
                found |= whole.keys()
    made = Counter(about["kind"] for about in truth.values())
    right = Counter(truth[name]["kind"] for name in found)
    copies, hits = sum(made[kind] for kind in COPIES), sum(right[kind] for kind in COPIES)
    missed = ", ".join(f"{made[kind] - right[kind]} {kind}" for kind in COPIES if right[kind] < made[kind])
    yield Row("Copies found", f"{hits} of {copies}; missed: {missed or 'none'}", "98%", hits >= 0.98 * copies)
    yield Row("Excerpts shown as excerpts", f"{right['excerpt']} of {made['excerpt']}")
    yield Row("False groups", f"{false} of {len(groups)}", "0", not false)
    yield Row(f"`duplicates`, {len(truth)} files", f"{seconds:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("sets", "data", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seed", type=int, default=SEED)
    print_rows(rows(**vars(parser.parse_args())))
