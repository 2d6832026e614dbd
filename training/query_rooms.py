"""Endless simulated queries: a near voice, with its true pitch, among the other sounds of a room."""

import csv
from pathlib import Path
from typing import Any

import effects
import numpy as np
import query_sounds
import stems
from effects import Random
from pitch_training import Example
from query_sounds import CENTRES, FRAMES, LENGTH, SAMPLE_RATE
from scipy.fft import irfft, rfft
from scipy.ndimage import maximum_filter1d
from stems import PITCH_RATE, UNKNOWN, Stems

from byear.arrays import FloatArray
from byear.melody.extraction.query_levels import QUERY_HOP, QUERY_SCALE, query_levels
from byear.melody.extraction.spectra import band_spectra

KINDS = ("karaoke", "pop", "game", "solo", "speech")
_FFT_SIZE = 49152
_HZ = np.fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE)
_VOICES = {"karaoke": 0.2, "solo": 0.28, "hum": 0.31, "whistle": 0.12, "instrument": 0.04, "none": 0.05}
_BACKGROUNDS = {
    # How often, and the least and the most dB against the voice.
    "singer": (0.33, -22, -6),
    "music": (0.3, -22, -2),
    "speech": (0.22, -20, -2),
    "drone": (0.3, -28, 3),
    "engine": (0.1, -22, 0),
    "noise": (0.5, -30, 2),
    "clatter": (0.2, -25, 0),
}
_TUNEFUL = {"singer", "music"}
_QUIET_SHARE = 0.15
_IN_EARSHOT_FRAMES = 81


class Rooms:
    def __init__(self, data: Path, work: Path) -> None:
        self._pieces = {kind: stems.load(work, kind) for kind in KINDS}
        with (data / "hums/mir-qbsh-train.csv").open() as file:
            hums = (np.array(row["pitch"].split(), float) for row in csv.DictReader(file))
            self._hums = [hum for hum in hums if len(hum) > FRAMES]
        self._rng = rng = np.random.default_rng(0)
        self._near = [_room(rng, echo=rng.uniform(0, 1) ** 2) for _ in range(300)]
        self._far = [_room(rng, echo=rng.uniform(0, 1.5) ** 2) for _ in range(200)]
        self._microphones = [_microphone(rng) for _ in range(300)]
        self._mouths = [_low_pass(rng.uniform(200, 900), rng.uniform(1.5, 4)) for _ in range(50)]
        self._colours = [_colour(rng) for _ in range(200)]
        self._white = rfft(rng.standard_normal((100, _FFT_SIZE), np.float32))

    def examples(self, count: int, rng: Random) -> list[Example]:
        self._rng = rng
        return [self._example(kind) for kind in rng.choice(list(_VOICES), count, p=list(_VOICES.values()))]

    def _example(self, kind: str) -> Example:
        rng = self._rng
        voice, pitch = self._voice(kind)
        spectrum = rfft(voice, _FFT_SIZE) * self._any(self._near)
        if kind in ("karaoke", "solo") and rng.random() < 0.4:
            spectrum *= self._any(self._mouths)
        microphone = self._any(self._microphones)
        spectrum = _scaled(spectrum * microphone, 0, share=np.mean(pitch != 0))
        around = [name for name, (often, _, _) in _BACKGROUNDS.items() if rng.random() < often]
        if kind == "none":
            around = [name for name in around if name not in _TUNEFUL]
        elif rng.random() < _QUIET_SHARE:
            around = []
        for name in around:
            sound, share = self._background(name)
            spectrum += _scaled(sound * microphone, rng.uniform(*_BACKGROUNDS[name][1:]), share=share)
        spectrum += _scaled(self._any(self._white), rng.uniform(-70, -22), share=1)
        if rng.random() < 0.5:
            spectrum[np.searchsorted(_HZ, 4000 if kind != "whistle" else 4800) :] = 0  # recorded at 8 kHz
        samples = irfft(spectrum)[:LENGTH]
        if rng.random() < 0.12:
            samples = effects.overdriven(samples, rng.uniform(0.3, 1.5))
        # Far from the voice, another tune may well be the one to follow: a later step decides by loudness.
        decidable = maximum_filter1d(pitch > 0, _IN_EARSHOT_FRAMES) | _TUNEFUL.isdisjoint(around)
        levels = query_levels(*band_spectra(samples, QUERY_SCALE, QUERY_HOP))
        return Example(levels, pitch.clip(0)[None], np.ones(1), decidable & (pitch != UNKNOWN))

    def _voice(self, kind: str) -> tuple[FloatArray, FloatArray]:
        """Samples, and each frame's pitch. Some begin late or end early."""
        rng = self._rng
        if kind == "none":
            return np.zeros(LENGTH, np.float32), np.zeros(FRAMES)
        while True:
            voice, pitch = self._synthetic(kind) if kind in ("hum", "whistle") else self._recorded(kind)
            if rng.random() < 0.35:
                edge, before = rng.integers(FRAMES), rng.random() < 0.5
                pitch = np.where((np.arange(FRAMES) < edge) == before, pitch, 0)
                fade = ((CENTRES[edge] - QUERY_HOP / 2 - np.arange(LENGTH, dtype=np.float32)) / 300).clip(
                    -1, 1
                )
                voice = voice * (1 + (fade if before else -fade)).astype(np.float32)
            if np.mean(pitch > 0) > 0.2:
                return voice, pitch

    def _synthetic(self, kind: str) -> tuple[FloatArray, FloatArray]:
        """A real person's pitch, in a simulated voice. A quarter of the whistles are low, pure tones."""
        rng = self._rng
        hum = self._any(self._hums)
        pace = min(np.exp(rng.normal(0.1, 0.2)), (len(hum) - 1) / FRAMES)
        pitch = hum[(rng.uniform(0, len(hum) - pace * FRAMES) + pace * np.arange(FRAMES)).astype(int)]
        if not pitch.any():
            return np.zeros(LENGTH, np.float32), pitch
        low, high = (42, 72) if kind == "hum" else (72, 105) if rng.random() < 0.75 else (44, 72)
        line = (pitch - np.median(pitch[pitch > 0])) * rng.uniform(1, 1.4) + rng.uniform(low, high)
        return query_sounds.hummed(line.clip(36, 109) * (pitch > 0), rng, pure=kind == "whistle")

    def _recorded(self, kind: str) -> tuple[FloatArray, FloatArray]:
        piece = self._any(self._pieces["pop" if kind == "instrument" else kind])
        stem, shift = "lead" if kind == "instrument" else "voice", self._rng.uniform(-7, 5)
        (samples,), places = self._played(piece, [stem], shift)
        frames = np.rint(places * (PITCH_RATE / stems.SAMPLE_RATE)).astype(int)
        pitch = np.append(piece[f"{stem}_pitch"], 0).take(frames, mode="clip")
        return samples, np.where(pitch > 0, pitch + shift, pitch)

    def _played(self, piece: Stems, names: list[str], shift: float) -> tuple[list[FloatArray], FloatArray]:
        """Stems from one random place, `shift` semitones higher; and each frame's sample in them."""
        speed = 2 ** (shift / 12) * stems.SAMPLE_RATE / SAMPLE_RATE
        start = int(self._rng.integers(max(len(piece[names[0]]) - int(LENGTH * speed), 1)))
        played = [effects.played(piece[name], start, speed=speed, length=LENGTH) for name in names]
        return played, start + CENTRES * speed

    def _background(self, name: str) -> tuple[FloatArray, float]:
        """Its spectrum, and the share of the time for which it sounds."""
        rng, share = self._rng, 1.0
        if name == "noise":
            return self._noise(), share
        if name == "singer":
            samples, pitch = self._recorded(rng.choice(["karaoke", "solo"]))
            share = np.mean(pitch > 0)
        elif name in ("music", "speech"):
            kind = "speech" if name == "speech" else rng.choice(["game", "game", "karaoke", "pop"])
            piece = self._any(self._pieces[kind])
            parts = [stem for stem in ("backing", "voice") if stem in piece]
            samples = sum(self._played(piece, parts, rng.uniform(-3, 4))[0])
        else:
            samples = getattr(query_sounds, name)(rng)
        return rfft(samples.astype(np.float32), _FFT_SIZE) * self._any(self._far), share

    def _noise(self) -> FloatArray:
        """A fan or a tap, or traffic that swells and fades."""
        white = self._any(self._white)
        if self._rng.random() < 0.4:
            swell = effects.wandering(self._rng, _FFT_SIZE, turns=self._rng.uniform(1, 12))
            white = rfft(irfft(white) * np.exp(0.6 * swell))
        return white * self._any(self._colours)

    def _any(self, choices: Any) -> Any:
        return choices[self._rng.integers(len(choices))]


def _scaled(spectrum: FloatArray, db: float, *, share: float) -> FloatArray:
    """The spectrum of a sound that is at `db`, above 80 Hz, for the `share` of the time that it sounds."""
    loudness = np.linalg.norm(spectrum[80 * _FFT_SIZE // SAMPLE_RATE :].view(np.float32)) + 1e-12
    return spectrum * np.float32(10 ** (db / 20) * np.sqrt(share) / loudness)


def _room(rng: Random, *, echo: float) -> FloatArray:
    """The spectrum of a room whose reverberation has `echo` times the amplitude of the direct sound."""
    seconds = np.arange(_FFT_SIZE - LENGTH) / SAMPLE_RATE
    impulse = rng.normal(size=len(seconds)) * 10 ** (-3 * seconds / rng.uniform(0.15, 1))
    impulse[: rng.integers(20, 150)] = 0
    impulse *= echo / np.linalg.norm(impulse)
    impulse[0] = 1
    colour = effects.equaliser(rng, _HZ, highest_cut_hz=60) ** 0.6
    return (rfft(impulse, _FFT_SIZE) * colour).astype(np.complex64)


def _microphone(rng: Random) -> FloatArray:
    """Half are flat; the others are a phone's or a laptop's, which may lose a man's lowest harmonics."""
    gains = effects.equaliser(rng, _HZ, highest_cut_hz=500) if rng.random() < 0.5 else np.ones_like(_HZ)
    return gains.astype(np.float32)


def _low_pass(hz: float, order: float) -> FloatArray:
    return (1 / np.sqrt(1 + (_HZ / hz) ** (2 * order)) + 0.003).astype(np.float32)


def _colour(rng: Random) -> FloatArray:
    """White to brown, with the broad resonances of a fan; or a rumble."""
    db = np.interp(np.log2(_HZ + 1), np.linspace(5, 12.3, 25), rng.normal(0, rng.uniform(0, 6), 25))
    gains = 10 ** (db / 20) / (_HZ + 30) ** rng.uniform(0, 1.2)
    rumble = 1 / np.sqrt(1 + (_HZ / rng.uniform(80, 400)) ** rng.uniform(4, 16)) if rng.random() < 0.2 else 1
    return (gains * rumble).astype(np.float32)
