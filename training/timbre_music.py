"""The music that the timbre model learns from, and the random productions made of it.

Game soundtracks have no singing and few solo instruments, so karaoke voices are laid over them and
POP909's arrangements are rendered beside them.
"""

import csv
from collections.abc import Iterator
from pathlib import Path

import game_music
import numpy as np
import rendering
import scipy.signal
import soxr

from byear.arrays import FloatArray
from byear.media.audio import blocks
from byear.timbre.excerpts import SAMPLE_RATE

PACKAGES = (
    *game_music.PACKAGES,
    *("ardentryst", "asc-music", "btanks-data", "colobot-common-sounds", "extremetuxracer-data"),
    *("fillets-ng-data", "frozen-bubble-data", "gunroar-data", "nexuiz-music", "singularity-music"),
    *("starfighter-data", "torus-trooper-data", "trackballs-data", "warzone2100-music"),
    *("wesnoth-1.16-music", "xmoto-data"),
)
MAX_SECONDS = 90
RENDERINGS = 120
RENDERING_SECONDS = 15
SOLO_PROGRAMS = (0, 0, 0, 1, 6, 6, 19, 24, 24, 25, 40, 42, 46, 48, 52, 73)
SHARES = {"game": 0.75, "backing": 0.12, "rendered": 0.13}
HELD_OUT = 12
"""Every 12th source of each kind is kept from training, to check on."""


def _opening(path: Path, seconds: int) -> FloatArray:
    heard = []
    for block in blocks(path, sample_rate=SAMPLE_RATE):
        heard.append(block)
        if sum(map(len, heard)) >= seconds * SAMPLE_RATE:
            break
    return np.concatenate(heard)[: seconds * SAMPLE_RATE]


def _sources(data: Path, debs: Path, rng: np.random.Generator) -> Iterator[tuple[str, FloatArray]]:
    for path in game_music.tracks(debs, PACKAGES):
        yield "game", _opening(path, MAX_SECONDS)
    with (data / "karaoke/performances.csv").open() as file:
        names = [row["name"] for row in csv.DictReader(file) if row["role"] == "train"]
    for name in names:
        for kind in ("voice", "backing"):
            yield kind, _opening(data / f"karaoke/{name}.{kind}.opus", 60)
    player = rendering.Player(rendering.SOUNDFONTS[0])
    for path in sorted(data.glob("melodies/pop909-train/*.mid"))[:RENDERINGS]:
        song = rendering.excerpt(path, seconds=RENDERING_SECONDS, rng=rng)
        solo = np.concatenate([song.melody, song.piano])
        solo = rendering.voiced_as(
            solo, part=0, program=rng.choice(SOLO_PROGRAMS), velocity=rng.uniform(50, 90)
        )
        notes = solo if rng.random() < 0.6 else rendering.band(song, rng)
        yield "rendered", player.play(notes, seconds=RENDERING_SECONDS, sample_rate=SAMPLE_RATE)


def gather(data: Path, debs: Path, folder: Path, seed: int) -> None:
    """Decode or render every source into `folder`, unless that has been done."""
    if (folder / "done").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    for number, (kind, samples) in enumerate(_sources(data, debs, np.random.default_rng(seed))):
        np.save(
            folder / f"{kind}-{number:04}.npy", (_level(samples) * 3000).clip(-32767, 32767).astype(np.int16)
        )
    (folder / "done").touch()


def _level(samples: FloatArray) -> FloatArray:
    return samples / np.float32(np.sqrt(samples @ samples / len(samples)) + 1e-9)


class Studio:
    """Makes new music of the sources: another speed, a second layer, a singer, a room, a mastering."""

    def __init__(self, folder: Path, *, seed: int, held_out: bool = False) -> None:
        self._rng = np.random.default_rng(seed)
        self._sources = {
            kind: [
                np.load(path)
                for number, path in enumerate(sorted(folder.glob(f"{kind}-*.npy")))
                if (number % HELD_OUT == 0) == held_out
            ]
            for kind in (*SHARES, "voice")
        }

    def produce(self, length: int, *, plain: bool = False) -> FloatArray:
        """`length` samples. `plain` leaves out what a record would rarely do: layers and heavy distortion."""
        rng = self._rng
        mix = self._music(length)
        if not plain and rng.random() < 0.2:
            mix = mix + self._music(length) * self._gain(-15, 0)
        if rng.random() < 0.5:
            voice = self._take("voice", length, octaves=0.2)
            if rng.random() < 0.2:
                voice = voice + self._take("voice", length, octaves=0.2) * self._gain(-9, 0)
            voice = self._colour(np.tanh(voice * self._gain(-20, -4)))
            mix = mix + _level(self._room(voice) if rng.random() < 0.6 else voice) * self._gain(-8, 6)
        if rng.random() < 0.3:
            mix = np.tanh(_level(mix) * self._gain(-12, -3 if plain else 6))
        return _level(mix) * np.float32(0.1)

    def _gain(self, low_db: float, high_db: float) -> np.float32:
        return np.float32(10 ** (self._rng.uniform(low_db, high_db) / 20))

    def _music(self, length: int) -> FloatArray:
        kind = self._rng.choice(list(SHARES), p=list(SHARES.values()))
        music = self._colour(self._take(kind, length, octaves=0.2))
        return _level(
            self._room(music) if self._rng.random() < (0.8 if kind == "rendered" else 0.1) else music
        )

    def _take(self, kind: str, length: int, *, octaves: float) -> FloatArray:
        """A random stretch of a random source, most often played faster or slower, pitch and all."""
        rng = self._rng
        source = self._sources[kind][rng.integers(len(self._sources[kind]))]
        speed = 2 ** np.clip(rng.normal(0, octaves), -0.6, 0.6) if rng.random() < 0.75 else 1
        needed = int(length * speed) + 8
        start = rng.integers(max(1, len(source) - needed))
        stretch = np.resize(source[start : start + needed], needed).astype(np.float32)
        return _level(
            soxr.resample(stretch, SAMPLE_RATE * speed, SAMPLE_RATE, "LQ" if speed < 0.8 else "QQ")[:length]
        )

    def _colour(self, samples: FloatArray) -> FloatArray:
        """More or less bass and treble."""
        pole = self._rng.uniform(0.5, 0.97)
        bass = scipy.signal.lfilter(np.float32([1 - pole]), np.float32([1, -pole]), samples)
        return samples + (self._gain(-10, 10) - 1) * bass

    def _room(self, samples: FloatArray) -> FloatArray:
        decay = self._rng.uniform(0.04, 0.35) * SAMPLE_RATE
        echo = self._rng.standard_normal(int(3 * decay), np.float32)
        echo *= np.exp(-np.arange(len(echo), dtype=np.float32) / decay)
        echo *= self._gain(-14, 3) / np.linalg.norm(echo)
        echo[0] = 1
        return scipy.signal.fftconvolve(samples, echo)[: len(samples)]
