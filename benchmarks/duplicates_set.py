"""Builds the simulated set on which `duplicates.py` scores. Needs ffmpeg.

Each source (a soundtrack, a song, a labelled clip, a karaoke mix) has an original, in FLAC or as a good MP3.
From it are made, at random: plain copies, copies that look better than they are, damaged copies, excerpts
and edits. Some have a mix with a shaker, and some originals are poor files, with transcodes that look better.
Names are random and tags are the same, but where a kind is about them.
"""

import csv
import random
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

SECONDS = 30
TRIM = "silenceremove=start_periods=1:start_threshold=-50dB"
MP3 = ("-compression_level", "7", "-b:a")
S16 = ("-sample_fmt", "s16")


class Recipe(NamedTuple):
    suffix: str
    change: str = "anull"
    """A filter graph, in which {at} is a second in the middle."""
    encoding: tuple[str, ...] = ()
    then: Recipe | None = None


FLAC, MP3_320 = Recipe(".flac", encoding=S16), Recipe(".mp3", encoding=(*MP3, "320k"))
COPIES = {
    "mp3 320k": MP3_320,
    "mp3 192k": Recipe(".mp3", encoding=(*MP3, "192k")),
    "mp3 64k mono": Recipe(".mp3", encoding=(*MP3, "64k", "-ac", "1")),
    "mp3 64k 22 kHz": Recipe(".mp3", "aresample=22050", (*MP3, "64k")),
    "aac 96k": Recipe(".m4a", encoding=("-b:a", "96k", "-aac_coder", "fast")),
    "opus 48k": Recipe(".opus", encoding=("-b:a", "48k", "-compression_level", "3")),
    "vorbis q2": Recipe(".ogg", encoding=("-q:a", "2")),
    "18 dB down": Recipe(".wav", "volume=-18dB"),
    "4 dB up": Recipe(".wav", "volume=4dB"),
    "silence trimmed": Recipe(".mp3", f"{TRIM},areverse,{TRIM},areverse", (*MP3, "128k")),
    "silence added": Recipe(".ogg", "adelay=2345:all=1,apad=pad_dur=5"),
}
IMPOSTORS = {
    "flac from mp3 96k": Recipe(".mp3", encoding=(*MP3, "96k"), then=FLAC),
    "flac from opus 48k": COPIES["opus 48k"]._replace(then=FLAC),
    "flac from aac 96k": COPIES["aac 96k"]._replace(then=FLAC),
    "320k from mp3 128k": Recipe(".mp3", encoding=(*MP3, "128k"), then=MP3_320),
    "mono as stereo": Recipe(".flac", "aformat=channel_layouts=mono,pan=stereo|c0=c0|c1=c0", S16),
    "upmix to 5.1": Recipe(".flac", "aformat=channel_layouts=5.1", S16),
    "upsampled": Recipe(".flac", "aresample=96000", ("-sample_fmt", "s32")),
    "untagged wav": Recipe(".wav", encoding=("-map_metadata", "-1")),
    "download": Recipe(""),
}
POOR_ORIGINALS = [
    Recipe(".mp3", encoding=(*MP3, "128k")),
    *(COPIES[kind] for kind in ("aac 96k", "opus 48k", "vorbis q2")),
]
TRANSCODES = {
    "320k from a poor original": MP3_320,
    "flac from a poor original": Recipe(".flac", "aresample=44100:osf=s16:dither_method=triangular", S16),
}
SHAKER = (
    "aevalsrc='0.06*(2*random(0)-1)*exp(-60*mod(t,0.25))':s=44100[s];[0][s]amix=duration=first:normalize=0"
)
FINE = "asetnsamples=128"  # so that a filter is switched on and off to the millisecond
DAMAGED = {
    "cut short": FLAC,
    "garbled flac": FLAC,
    "garbled mp3": MP3_320,
    "dropouts": Recipe(".flac", FINE + ",volume=0:enable='between(mod(t,7),5,5.06)'", S16),
    "dead channel": Recipe(".flac", "aformat=channel_layouts=stereo,pan=stereo|c0=c0|c1=0*c1", S16),
}
WORD = "between(t,{at},{at}+0.3)"
MUTED = f"{FINE},volume=0:enable='{WORD}'"
REVERSED = (
    "asplit=3[a][b][c];[a]atrim=end={at}[x];[b]atrim=start={at}:duration=0.3,areverse,asetpts=N/SR/TB[y];"
    "[c]atrim=start={at},atrim=start_sample=13230,asetpts=N/SR/TB[z];[x][y][z]concat=3:0:1"
)
EDITS = {
    "word muted": MUTED,
    "word bleeped": f"aeval='if({WORD},0.1*sin(6283*t),val(ch))':c=same",
    "word reversed": REVERSED,
    "word cut out": f"{FINE},aselect='not({WORD})',asetpts=N/SR/TB",
}
EDIT_FORMATS = FLAC, COPIES["mp3 192k"], COPIES["aac 96k"]


class Builder:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.chance = folder, random.Random(seed)
        self.truth: dict[str, dict[str, str]] = {}
        """By file name: its `kind`, and its `source`, which only the same recording shares."""
        (folder / "Downloads").mkdir(parents=True, exist_ok=True)

    def name(self, source: str, kind: str, suffix: str) -> Path:
        path = self.folder / f"{self.chance.getrandbits(48):012x}{suffix}"
        self.truth[path.name] = {"source": source, "kind": kind}
        return path

    def original(self, source: str, inputs: Sequence[object], graph: str, kind: str = "original") -> Path:
        recipe = self.chance.choice([FLAC, FLAC, Recipe(".mp3", encoding=(*MP3, "256k"))])
        silence = f"adelay={self.chance.randrange(2000)}:all=1,apad=pad_dur={self.chance.uniform(0, 3):.2f}"
        tags = ("-map_metadata", -1, "-metadata", "title=Title", "-metadata", "artist=Artist")
        path = self.name(source, kind, recipe.suffix)
        ffmpeg(
            *inputs, "-filter_complex", f"{graph},aresample=44100,{silence}", *tags, *recipe.encoding, path
        )
        return path

    def vary(self, source: str, original: Path) -> None:
        chance = self.chance
        kinds = [*chance.sample(sorted(COPIES), 2), chance.choice(sorted(IMPOSTORS))]
        kinds += chance.sample(sorted(DAMAGED), chance.random() < 0.5)
        recipes = {kind: (COPIES | IMPOSTORS | DAMAGED)[kind] for kind in kinds}
        if chance.random() < 0.4:
            cut = f"atrim=start={chance.uniform(4, 12):.3f}:duration={chance.uniform(8, 15):.2f}"
            recipes["excerpt"] = Recipe(".mp3", f"{cut},asetpts=PTS-STARTPTS", (*MP3, "128k"))
        if chance.random() < 0.5:
            edit = chance.choice(sorted(EDITS))
            change = EDITS[edit].format(at=round(chance.uniform(8, 20), 2))
            recipes[edit] = chance.choice(EDIT_FORMATS)._replace(change=change)
        if recipes.pop("download", None):
            again = shutil.copy(original, self.folder / f"Downloads/{original.stem} (1){original.suffix}")
            self.truth[Path(again).name] = {"source": source, "kind": "download"}
        paths = {
            kind: self.name(f"{source} {kind}" if kind in EDITS else source, kind, recipe.suffix)
            for kind, recipe in recipes.items()
        }
        outputs = [(*("-af", each.change), *each.encoding, paths[kind]) for kind, each in recipes.items()]
        ffmpeg("-i", original, *(word for output in outputs for word in output))
        for kind, path in paths.items():
            if then := recipes[kind].then:
                ffmpeg("-i", path, *then.encoding, self.name(source, kind, then.suffix))
                del self.truth[path.name]
                path.unlink()
            elif kind == "cut short" or kind.startswith("garbled"):
                path.write_bytes(self.spoil(kind, bytearray(path.read_bytes())))

    def transcode(self, source: str, clip: Path) -> None:
        recipe = self.chance.choice(POOR_ORIGINALS)
        original = self.name(source, "original", recipe.suffix)
        ffmpeg(
            "-i",
            clip,
            "-map_metadata",
            -1,
            "-map_metadata:s",
            -1,
            "-ar",
            48000 if recipe.suffix == ".opus" else 44100,
            *recipe.encoding,
            original,
        )
        for kind, each in TRANSCODES.items():
            ffmpeg("-i", original, "-af", each.change, *each.encoding, self.name(source, kind, each.suffix))

    def spoil(self, kind: str, data: bytearray) -> bytearray:
        if kind == "cut short":
            return data[: round(len(data) * self.chance.uniform(0.95, 0.99))]
        for _ in range(self.chance.randint(1, 3)):
            at = round(len(data) * self.chance.uniform(0.2, 0.8))
            data[at : at + 200] = self.chance.randbytes(200)
        return data

    def wrap(self, source: str, original: Path, other: Path) -> None:
        """The recording in files that hold more."""
        picture = ("-f", "lavfi", "-i", f"testsrc=s=64x48:r=1:d={SECONDS}", "-c:v", "mpeg4")
        ffmpeg("-i", original, *picture, "-c:a", "copy", self.name(f"{source} video", "video", ".mkv"))
        both = self.name(f"{source} streams", "two streams", ".mka")
        ffmpeg("-i", original, "-i", other, "-map", 0, "-map", 1, "-c", "copy", both)
        links = [self.name(f"{source} link {number}", "chained", ".ogg") for number in (0, 1)]
        ffmpeg("-i", original, "-t", 6, "-ar", 22050, links[0])
        jingle = links[0].read_bytes()
        for number, link in enumerate(links):
            ffmpeg("-ss", 5 + 5 * number, "-t", 5, "-i", other, link)
            link.write_bytes(jingle + link.read_bytes())

    def midi(self, number: int) -> None:
        """A tune twice over, and once with drums."""
        tune = midi_track(0, [self.chance.randrange(55, 80) for _ in range(40)])
        drums = midi_track(9, [36, 42, 38, 42] * 10)
        for kind, tracks in (("original", [tune]), ("midi", [tune]), ("midi with drums", [tune, drums])):
            header = b"MThd\0\0\0\6\0\1\0" + bytes([len(tracks), 0, 96])
            self.name(f"midi {number} {len(tracks)}", kind, ".mid").write_bytes(header + b"".join(tracks))


def midi_track(channel: int, keys: list[int]) -> bytes:
    body = b"".join(bytes([0, 0x90 | channel, key, 90, 96, 0x80 | channel, key, 0]) for key in keys)
    return b"MTrk" + (len(body) + 4).to_bytes(4) + body + b"\0\xff\x2f\0"


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)


def build(sets: Path, data: Path, folder: Path, seed: int, sources: int) -> dict[str, dict[str, str]]:
    """Writes the files, and returns each one's source and kind, by name."""
    builder = Builder(folder, seed)
    chance, originals = builder.chance, {}
    listings = sorted(sets.glob("debian/*/tracks.txt"))
    soundtracks = [each.parent / line for each in listings for line in each.read_text().splitlines()]
    songs = sorted(data.glob("songs/*/audio.mp3"))
    for track in [*chance.sample(soundtracks, sources // 2), *songs]:
        part = chance.choice([["-t", SECONDS], ["-sseof", -SECONDS]])  # with a fade in, or a fade out
        source = f"{track.parent.name}/{track.name}"
        originals[source] = builder.original(source, [*part, "-i", track], "[0:a]anull")
    with (data / "labelled/labels.csv").open() as file:
        by_artist = {row["artist"]: row["file"] for row in csv.DictReader(file)}  # some have a song twice
    for name in chance.sample(sorted(by_artist.values()), sources // 5):
        originals[name] = builder.original(name, ["-i", data / "labelled" / name], "[0:a]anull")

    with (data / "karaoke/queries.csv").open() as file:
        sung_twice = {row["performance"]: row["answers"].split("|") for row in csv.DictReader(file)}
    performances = sorted({path.name.split(".")[0] for path in data.glob("karaoke/*.opus")})
    own_backing = [name for name in performances if all(name < other for other in sung_twice.get(name, []))]
    for name in chance.sample(own_backing, sources // 5):
        stems = [
            word
            for stem in ("voice", "backing")
            for word in ("-t", SECONDS, "-i", data / f"karaoke/{name}.{stem}.opus")
        ]
        originals[name] = builder.original(name, stems, "amix")
        down = chance.choice([12, 18, 24])
        builder.original(f"{name} soft", stems, f"[0]volume=-{down}dB[v];[v][1]amix", f"voice {down} dB down")
        builder.original(f"{name} backing", stems, "[0]volume=0[v];[v][1]amix", "backing")
        line = f"[0]{FINE},volume=0:enable='between(t,12,13)'[v];[v][1]amix"
        builder.original(f"{name} clean", stems, line, "voice muted for a second")

    for source, original in originals.items():
        builder.vary(source, original)
    for number in range(sources // 20):
        (source, original), (_, other) = chance.sample(sorted(originals.items()), 2)
        builder.wrap(source, original, other)
        builder.midi(number)
        loop = "[0]atrim=10:12,aloop=14:88200,asetpts=N/SR/TB[loop];[1]volume=-18dB[v];[v][loop]amix"
        for name in chance.sample(performances, 3):
            voice = ["-t", SECONDS, "-i", data / f"karaoke/{name}.voice.opus"]
            builder.original(f"loop {number} {name}", ["-i", original, *voice], loop, "shared loop")
    for source in chance.sample(sorted(originals), sources // 10):
        path = builder.name(f"{source} shaker", "shaker", FLAC.suffix)
        ffmpeg("-i", originals[source], "-filter_complex", SHAKER, *FLAC.encoding, path)
    for name in chance.sample(sorted(set(by_artist.values()) - set(originals)), sources // 5):
        builder.transcode(name, data / "labelled" / name)
    return builder.truth
