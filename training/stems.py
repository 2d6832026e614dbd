"""The stems that the hum models' training examples are made of: leads with their pitch, and backings.

Real voices and their backings come from the karaoke performances of role `train`, and more voices from PJS
and SSVD, model-labelled by SwiftF0. POP909's training part gives rendered bands, rendered lead instruments,
and tunes for synthetic voices. Game music gives produced backings, Emotify produced songs with no labels,
and espeak-ng talkers.
"""

import csv
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import game_music
import numpy as np
import rendering
from scipy.ndimage import gaussian_filter1d, median_filter
from swift_f0 import SwiftF0

from byear.arrays import FloatArray, Notes, hz_to_pitch, pitch_to_hz

SAMPLE_RATE = 8000
PITCH_RATE = 50
"""A stem's `pitch[i]` belongs to second `i / PITCH_RATE`."""
UNKNOWN = -1.0
"""The pitch of a frame that teaches nothing. 0 is silence."""
_STEP = SAMPLE_RATE // PITCH_RATE
_SONG_SECONDS = 20
_RIFF_SECONDS = 14
_GAME_SECONDS = 50
_SOLO_PROGRAMS = (0, 0, 0, 1, 4, 6, 24, 25, 46, 48)
_LANGUAGES = ("en-us", "en-gb", "de", "es", "it", "fr-fr")
_TALKERS = ("m1", "m2", "m3", "m4", "m7", "f1", "f2", "f3", "f4", "f5", "klatt", "klatt2")
_ENVELOPE_HZ = np.arange(0, SAMPLE_RATE // 2 + 1, 25)

Stems = dict[str, FloatArray]
"""The sounds of one piece by name. `voice` comes with `voice_pitch`, and `lead` with `lead_pitch`."""


def build(data: Path, work: Path, kinds: Iterable[str]) -> None:
    """Write each piece to `work/stems/<kind>-<number>.npz`, but for the kinds that are there already."""
    folder, debs = work / "stems", work / "debs"
    folder.mkdir(parents=True, exist_ok=True)
    makers = {
        "karaoke": lambda _: performances(data / "karaoke", "train"),
        "pop": lambda rng: _pop(data / "melodies/pop909-train", load(work, "karaoke"), rng),
        "rock": lambda rng: _rock(data / "melodies/pop909-train", rng),
        "speech": lambda rng: _speech(work / "speech.wav", rng),
        "game": lambda rng: _games(debs, rng),
        "solo": lambda _: _solos(data / "voices"),
        "song": lambda _: ({"backing": decode(path)} for path in sorted(data.glob("labelled/*.opus"))),
    }
    for kind in kinds:
        if not (done := folder / f"{kind}.done").exists():
            for number, stems in enumerate(makers[kind](np.random.default_rng(0))):
                np.savez(folder / f"{kind}-{number:04}", **{n: _stored(n, stem) for n, stem in stems.items()})
            done.touch()


def load(work: Path, kind: str) -> list[Stems]:
    return [dict(np.load(path)) for path in sorted((work / "stems").glob(f"{kind}-*.npz"))]


def _stored(name: str, stem: FloatArray) -> FloatArray:
    """Pitch as it is; sound as 16-bit integers at a fixed level."""
    if name.endswith("pitch"):
        return stem.astype(np.float32)
    return (stem * (2000 / (stem.std() + 1e-9))).clip(-32767, 32767).astype(np.int16)


def decode(path: Path, *, start: float = 0, seconds: float = 3600) -> FloatArray:
    command = ["ffmpeg", "-v", "quiet", "-ss", start, "-t", seconds, "-i", path, "-ac", 1, "-ar", SAMPLE_RATE]
    output = subprocess.run(
        [*map(str, command), "-f", "f32le", "-"], stdout=subprocess.PIPE, check=False
    ).stdout
    return np.frombuffer(output, "<f4")


def performances(karaoke: Path, role: str) -> Iterator[Stems]:
    with (karaoke / "performances.csv").open() as file:
        names = [row["name"] for row in csv.DictReader(file) if row["role"] == role]
    for name in names:
        yield {
            "voice": decode(karaoke / f"{name}.voice.opus"),
            "voice_pitch": np.loadtxt(karaoke / f"{name}.pitch.txt"),
            "backing": decode(karaoke / f"{name}.backing.opus"),
        }


def _solos(voices: Path) -> Iterator[Stems]:
    """Unaccompanied singing. Where SwiftF0 is in doubt, or leaps an octave and back, the pitch is unknown."""
    teacher = SwiftF0(threads=1, spin=False)
    for path in sorted(voices.glob("*/*.opus")):
        voice = decode(path)
        heard = teacher.detect(voice * (0.1 / voice.std()), SAMPLE_RATE, fmin=65)
        frames = np.searchsorted(heard.timestamps, np.arange(len(voice) // _STEP) / PITCH_RATE - 0.008)
        pitch, confidence, db = (
            np.take(values, frames, mode="clip")
            for values in (hz_to_pitch(heard.pitch_hz), heard.confidence, heard.loudness_db)
        )
        db -= np.quantile(db, 0.9)
        sure = (confidence > 0.6) & (db > -30) & (np.abs(pitch - median_filter(pitch, 11)) < 5)
        silent = (confidence < 0.3) | (db < -35)
        yield {"voice": voice, "voice_pitch": np.select([sure, silent], [pitch, 0], UNKNOWN)}


def _speech(scratch: Path, rng: np.random.Generator) -> Iterator[Stems]:
    """espeak-ng reads passages of a licence aloud, in many voices and accents."""
    words = Path("/usr/share/common-licenses/GPL-3").read_text().split()
    for start in rng.integers(len(words) - 40, size=120):
        voice = f"{rng.choice(_LANGUAGES)}+{rng.choice(_TALKERS)}"
        options = ["-v", voice, "-p", rng.integers(25, 90), "-s", rng.integers(120, 200), "-w", scratch]
        text = " ".join(words[start : start + 40])
        subprocess.run(["espeak-ng", "--stdin", *map(str, options)], input=text, text=True, check=True)
        yield {"voice": decode(scratch)}


def _games(debs: Path, rng: np.random.Generator) -> Iterator[Stems]:
    for path in game_music.tracks(debs):
        backing = decode(path, start=rng.uniform(5, 25), seconds=_GAME_SECONDS)
        if len(backing) > 20 * SAMPLE_RATE and backing.std() > 1e-3:
            yield {"backing": backing}


def _pop(songs: Path, karaoke: list[Stems], rng: np.random.Generator) -> Iterator[Stems]:
    """A stretch of each song as a band, a lead instrument and a synthetic voice."""
    players = [rendering.Player(font) for font in rendering.SOUNDFONTS]
    singers = [Singer.of(stems["voice"], stems["voice_pitch"]) for stems in karaoke]
    for path in sorted(songs.glob("*.mid")):
        song = rendering.excerpt(path, seconds=_SONG_SECONDS, rng=rng)
        player, singer = players[int(rng.random() < 0.3)], singers[rng.integers(len(singers))]
        melody = rendering.legato(song.melody, share=rng.uniform(0.85, 1))
        if rng.random() < 0.18:
            # One instrument plays both the tune and what lies under it.
            program, near = rng.choice(_SOLO_PROGRAMS), rng.uniform(68, 80)
            backing = rendering.voiced_as(song.piano, part=0, program=program, velocity=85)
            backing["end_seconds"] += rng.uniform(0, 0.6)
        else:
            program, near = rng.choice(rendering.LEADS), rng.uniform(58, 80)
            backing = rendering.band(song, rng)
        lead = rendering.voiced_as(
            rendering.transposed(melody, near=near), part=0, program=program, velocity=100
        )
        sung = _as_sung(rendering.transposed(melody, near=singer.median_pitch + rng.uniform(-1, 6)), rng)
        yield {
            "backing": player.play(backing, seconds=_SONG_SECONDS, sample_rate=SAMPLE_RATE),
            "lead": player.play(lead, seconds=_SONG_SECONDS, sample_rate=SAMPLE_RATE),
            "lead_pitch": _as_written(lead),
            "voice": sing(sung, singer.syllables(sung, rng), rng),
            "voice_pitch": sung,
        }


def _rock(songs: Path, rng: np.random.Generator) -> Iterator[Stems]:
    """A stretch of every third song as a guitar band, with its tune as a riff on the low strings."""
    players = [rendering.Player(font) for font in rendering.SOUNDFONTS]
    for path in sorted(songs.glob("*.mid"))[::3]:
        song = rendering.excerpt(path, seconds=_RIFF_SECONDS, rng=rng)
        player = players[int(rng.random() < 0.3)]
        melody = rendering.transposed(rendering.legato(song.melody, share=1), near=rng.uniform(49, 62))
        riff = rendering.voiced_as(melody, part=0, program=rng.choice(rendering.GUITARS), velocity=105)
        yield {
            "backing": player.play(
                rendering.rock_band(song, rng), seconds=_RIFF_SECONDS, sample_rate=SAMPLE_RATE
            ),
            "lead": player.play(riff, seconds=_RIFF_SECONDS, sample_rate=SAMPLE_RATE),
            "lead_pitch": _as_written(riff),
        }


def _as_written(notes: Notes) -> FloatArray:
    pitch = np.zeros(_SONG_SECONDS * PITCH_RATE)
    for start, end, _, note, _, _ in notes.tolist():
        pitch[round(start * PITCH_RATE) : round(end * PITCH_RATE) + 1] = note
    return pitch


def _as_sung(notes: Notes, rng: np.random.Generator) -> FloatArray:
    """The notes with a singer's glides, scoops, vibrato, wavering and consonants, each to a random degree."""
    written = _as_written(notes)
    frames = np.arange(len(written))
    pitch = np.interp(frames, frames[written > 0], written[written > 0])
    pitch = gaussian_filter1d(pitch, rng.uniform(0.5, 2))
    onsets = np.rint(notes["start_seconds"] * PITCH_RATE).astype(int)
    note = np.maximum(np.searchsorted(onsets, frames, side="right") - 1, 0)
    age = np.maximum(frames - onsets[note], 0) / PITCH_RATE
    looseness = rng.uniform(0.2, 1)
    pitch += looseness * rng.normal(-0.6, 1, len(onsets))[note] * np.exp(-age / rng.uniform(0.03, 0.09))
    pitch += looseness * gaussian_filter1d(rng.normal(0, 0.5, len(pitch)), 2.5)
    vibrato = np.sin(2 * np.pi * rng.uniform(4.5, 7) * frames / PITCH_RATE)
    pitch += rng.uniform(0, 1) ** 2 * vibrato * ((age - 0.12) / 0.3).clip(0, 1)
    for onset in onsets[rng.random(len(onsets)) < 0.5]:
        written[max(onset - rng.integers(1, 4), 0) : onset] = 0
    return np.where(written > 0, pitch, 0)


@dataclass(frozen=True)
class Singer:
    """The formants of a real voice: for each pitch frame, its harmonics' amplitudes at `_ENVELOPE_HZ`."""

    envelopes: FloatArray
    voiced: FloatArray
    median_pitch: float

    @classmethod
    def of(cls, voice: FloatArray, pitch: FloatArray) -> Singer:
        padded = np.pad(voice.astype(np.float32), (192, 384 + 2 * _STEP))
        frames = np.lib.stride_tricks.sliding_window_view(padded, 384)[::_STEP]
        spectra = np.abs(np.fft.rfft(frames * np.hanning(384), 1024))
        envelopes = np.zeros((len(pitch), len(_ENVELOPE_HZ)), np.float32)
        voiced = np.flatnonzero(pitch[: len(spectra)])
        for frame in voiced:
            hz = np.arange(1, 60) * pitch_to_hz(pitch[frame])
            hz = hz[hz < SAMPLE_RATE / 2]
            peaks = spectra[frame, np.rint(hz * 1024 / SAMPLE_RATE).astype(int)]
            envelopes[frame] = np.exp(np.interp(_ENVELOPE_HZ, hz, np.log(peaks + 1e-9)))
        return cls(envelopes, voiced, float(np.median(pitch[voiced])))

    def syllables(self, pitch: FloatArray, rng: np.random.Generator) -> FloatArray:
        """Envelopes to sing `pitch` with: a stretch of this singer's voiced frames, evened out in level."""
        place = rng.integers(len(self.voiced)) + np.cumsum(pitch > 0)
        envelopes = self.envelopes[self.voiced[place % len(self.voiced)]]
        return envelopes / (np.linalg.norm(envelopes, axis=1, keepdims=True) + 1e-9) ** 0.7


def sing(pitch: FloatArray, envelopes: FloatArray, rng: np.random.Generator) -> FloatArray:
    """A synthetic voice: the harmonics of `pitch` under `envelopes`, with some breath."""
    frames, voiced = np.arange(len(pitch)), pitch > 0
    hz = pitch_to_hz(np.interp(frames, frames[voiced], pitch[voiced]))
    at = np.arange(len(pitch) * _STEP) / _STEP
    jitter = 1 + gaussian_filter1d(rng.normal(0, 0.012, len(at) // 20), 1).repeat(20)
    phase = (np.cumsum(np.interp(at, frames, hz) * jitter) / SAMPLE_RATE % 1 * 2 * np.pi).astype(np.float32)
    ramp = np.arange(_STEP, dtype=np.float32) / _STEP
    samples = np.zeros(len(at), np.float32)
    for harmonic in range(1, int(SAMPLE_RATE / 2 / hz.min()) + 1):
        place = np.rint(harmonic * hz / _ENVELOPE_HZ[1]).astype(int)
        heard = voiced & (place < len(_ENVELOPE_HZ) - 4)
        amplitude = np.where(heard, envelopes[frames, np.where(heard, place, 0)], 0)
        smooth = amplitude[:, None] + np.diff(amplitude, append=np.float32(0))[:, None] * ramp
        samples += smooth.ravel() * np.sin(harmonic * phase + np.float32(rng.uniform(0, 2 * np.pi)))
    return samples * (1 + rng.uniform(0.02, 0.25) * rng.standard_normal(len(samples), np.float32))
