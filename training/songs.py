"""The songs that the matching models learn from, and the forms in which a library might hold them.

Essen's folk tunes and POP909's training part are known by their notes, and become MIDI files or simulated
recordings. Random productions (salience_mixes.py) are put through the salience model, which gives its real
mistakes beside the true melody.
"""

import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import stems
from hums import Random, sing, varied, wander
from salience_mixes import KINDS, Mixer
from scipy.ndimage import median_filter
from stems import PITCH_RATE

from byear.arrays import NOTE, Array, FloatArray, Notes
from byear.media.midi import read_notes
from byear.melody.extraction.spectra import LONG_WINDOW
from byear.melody.parts import from_notes
from byear.melody.salience import FRAME_RATE, Salience, melody_salience
from byear.melody.tune import Tune, from_salience

FEWEST_NOTES = 16
_MIX_SECONDS = 24
_SOFTER_DB = 2
"""The salience model has learnt these very voices, so they are mixed lower than they would be in a song."""


@dataclass(frozen=True)
class Song:
    notes: Notes
    """The melody is part 0."""
    heard: Salience | None = None

    @property
    def melody(self) -> Notes:
        return self.notes[self.notes["part"] == 0]


@dataclass(frozen=True)
class Songs:
    written: list[Song]
    heard: list[Song]
    pieces: list[int]
    """For each of `heard`, the number of the piece that it was made from."""
    backings: list[Tune]
    """What people seldom hum: game music, bands without their lead, and the piano parts of MIDI files."""


def read_songs(data: Path, work: Path, *, mixes: int = 3200, seed: int = 0) -> Songs:
    """All the songs, with those that come of so many random `mixes`. They are kept in `work`."""
    if not (path := work / f"songs-{seed}.pickle").exists():
        written = []
        for corpus in ("essen", "pop909-train"):
            for midi in sorted((data / "melodies" / corpus).glob("*.mid")):
                notes = read_notes(midi).copy()
                notes["part"] -= notes["part"].min()
                written.append(Song(notes))
        stems.build(data, work, KINDS)
        heard, pieces, backings = _listen(work, mixes, seed)
        backings += [from_notes(song.notes[song.notes["part"] == 2][:200]) for song in written[::5]]
        songs = Songs(
            [song for song in written if len(song.melody) >= FEWEST_NOTES],
            heard,
            pieces,
            [tune for tune in backings if tune and len(tune) > 100],
        )
        path.write_bytes(pickle.dumps(songs))
    return pickle.loads(path.read_bytes())


def _listen(work: Path, mixes: int, seed: int) -> tuple[list[Song], list[int], list[Tune]]:
    mixer = Mixer(work, frames=_MIX_SECONDS * FRAME_RATE, softer_db=_SOFTER_DB)
    # Game music stands in for the real songs, which are in the libraries that judge the search. Its tune is
    # what the model hears when nothing is in the way.
    mixer.songs = mixer.pieces["game"]
    alone = [melody_salience(piece["backing"] / 32768) for piece in mixer.songs + mixer.pieces["pop"][::3]]
    mixer.label_songs([_at_pitch_rate(line_of(salience, 0.45)) for salience in alone[: len(mixer.songs)]])
    heard, pieces = [], []
    for mix in mixer.mixes(mixes, np.random.default_rng(seed)):
        if len(notes := notes_of(_at_pitch_rate(mix.pitch[0]))) >= FEWEST_NOTES:
            heard.append(Song(notes, melody_salience(mix.samples[LONG_WINDOW // 2 :])))
            pieces.append(mix.piece)
    return heard, pieces, [from_salience(salience.pitch, salience.weight) for salience in alone]


def passages(tune: Tune, count: int, rng: Random) -> dict[str, Array]:
    """Random places in a tune, and tempos, as `cut` takes them."""
    return {
        "middle": rng.uniform(0, len(tune), count),
        "tempo": np.exp(rng.normal(0, 0.2, count)),
        "first": np.zeros(count, int),
        "stop": np.full(count, len(tune)),
    }


def line_of(salience: Salience, least_weight: float) -> FloatArray:
    return np.where(salience.weight[:, 0] > least_weight, salience.pitch[:, 0], 0)


def _at_pitch_rate(pitch: FloatArray) -> FloatArray:
    frames = np.arange((len(pitch) - 1) * PITCH_RATE // FRAME_RATE) * FRAME_RATE / PITCH_RATE
    return pitch[np.rint(frames).astype(int)]


def notes_of(pitch: FloatArray) -> Notes:
    """The notes of a pitch curve: stretches of at least 0.1 s that stay on one semitone."""
    tuning = np.angle(np.exp(2j * np.pi * pitch[pitch > 0]).sum()) / (2 * np.pi)
    level = np.rint(median_filter(np.where(pitch > 0, pitch - tuning, 0), 9)).astype(int)
    starts = np.flatnonzero(np.diff(level, prepend=-1))
    stops = np.append(starts[1:], len(level))
    kept = (level[starts] > 0) & (stops - starts >= 0.1 * PITCH_RATE)
    notes = np.zeros(kept.sum(), NOTE)
    notes["start_seconds"], notes["end_seconds"] = starts[kept] / PITCH_RATE, stops[kept] / PITCH_RATE
    notes["pitch"] = level[starts[kept]]
    return notes


def draw(songs: Songs, rng: Random) -> tuple[int, Song]:
    """A written song's number, and up to 28 s of it in a new key and pace, now and then upside down.

    The pace is drawn without regard to its own, so that it says nothing of its corpus.
    """
    # Long songs are drawn more often, though less than in proportion.
    while len(songs.written[number := int(rng.integers(len(songs.written)))].notes) < rng.uniform(-200, 600):
        pass
    song = songs.written[number]
    beat = np.mean(np.diff(song.melody["start_seconds"]).clip(0.05, 1.0))
    song = moved(song, rng, 0.4 * np.exp(rng.normal(0, 0.27)) / beat, 0.2)
    starts = song.melody["start_seconds"]
    begin = rng.choice(starts[starts <= max(starts[0], starts[-1] - 25)])
    notes = song.notes[(song.notes["start_seconds"] >= begin) & (song.notes["start_seconds"] < begin + 28)]
    for field in ("start_seconds", "end_seconds"):
        notes[field] -= begin
    return (number, Song(notes)) if len(Song(notes).melody) >= FEWEST_NOTES else draw(songs, rng)


def moved(song: Song, rng: Random, slower: float, inversion_chance: float) -> Song:
    notes, shift = song.notes.copy(), rng.integers(-5, 6)
    for field in ("start_seconds", "end_seconds"):
        notes[field] *= slower
    axis, inverted = int(np.median(song.melody["pitch"])), rng.random() < inversion_chance
    pitch = notes["pitch"].astype(int)
    notes["pitch"] = (np.where(inverted & (notes["part"] == 0), 2 * axis - pitch, pitch) + shift).clip(
        20, 110
    )
    if song.heard is None:
        return Song(notes)
    frames = (np.arange(int(len(song.heard.pitch) * slower)) / slower).astype(int)
    pitch = song.heard.pitch[frames]
    return Song(notes, Salience((2 * axis - pitch if inverted else pitch) + shift, song.heard.weight[frames]))


def as_midi(song: Song, rng: Random) -> Tune | None:
    """The song as a MIDI melody, or as one MIDI part that plays the backing as well."""
    notes = song.notes.copy() if rng.random() < 0.1 else song.melody
    notes["pitch"] -= np.uint8(12) * (notes["part"] > 0)
    notes["part"] = 0
    if rng.random() < 0.4:  # written with no rests between the notes
        notes["end_seconds"][:-1] = np.maximum(notes["end_seconds"][:-1], notes["start_seconds"][1:])
    return from_notes(notes)


def as_recording(song: Song, rng: Random) -> Tune:
    """The song as the salience model heard it, or else as it might."""
    salience = song.heard or (produced if rng.random() < 0.65 else misheard)(song, rng)
    # One salience model is surer of itself than another.
    weight = salience.weight ** np.float32(np.exp(rng.normal(0, 0.2)))
    return from_salience(salience.pitch, weight / np.maximum(1, weight.sum(axis=1, keepdims=True)))


def produced(song: Song, rng: Random) -> Salience:
    """A simulated recording, sung freely. For seconds at a time its line is faint, or a harmony leads."""
    melody = varied(song.melody, rng, freedom=rng.exponential(0.4))
    heard = misheard(Song(np.concatenate([melody, song.notes[song.notes["part"] > 0]])), rng)
    pitch, weight, frames = heard.pitch.copy(), heard.weight ** rng.uniform(1, 2.5), len(heard.pitch)
    weight *= heard.weight.sum(axis=1, keepdims=True) ** 0.8 / weight.sum(axis=1, keepdims=True)
    if rng.random() < 0.25:
        other = misheard(Song(_harmony(melody, rng)), rng)
        frames = min(frames, len(other.pitch))
        share = 1 / (1 + np.exp(1.5 - 1.5 * wander(rng, frames, 25) - wander(rng, frames, 3)))
        pitch, weight = pitch[:frames], weight[:frames] * (1 - share[:, None])
        pitch[:, 2], weight[:, 2] = other.pitch[:frames, 0], other.weight[:frames, 0] * share
    weight /= 1 + np.exp(rng.uniform(-7, -1) + 1.5 * wander(rng, frames, 40))[:, None]
    order = np.argsort(-weight, axis=1)
    return Salience(np.take_along_axis(pitch, order, 1), np.take_along_axis(weight, order, 1))


def _harmony(melody: Notes, rng: Random) -> Notes:
    scale, notes = np.flatnonzero(np.isin(np.arange(128) % 12, melody["pitch"] % 12)), melody.copy()
    notes["pitch"] = scale.take(
        np.searchsorted(scale, melody["pitch"]) + rng.choice([2, 2, -2, -3]), mode="clip"
    )
    return notes


def misheard(song: Song, rng: Random) -> Salience:
    """The song as the salience model might hear it: sung or played, and lost now and then in its backing."""
    melody, backing = song.melody, song.notes[song.notes["part"] > 0]
    time = np.arange(int(melody["end_seconds"].max() * FRAME_RATE) + 10) / FRAME_RATE
    if rng.random() < 0.75:
        contour, source = sing(melody, rng, error=rng.uniform(0.1, 0.45))
        at = np.searchsorted(source, time).clip(0, len(source) - 1)
        lead = np.where(np.abs(source[at] - time) < 0.1, contour[at], 0)
    else:
        note = melody[np.searchsorted(melody["start_seconds"], time, side="right") - 1]
        lead = np.where(
            (note["start_seconds"] <= time) & (time < note["end_seconds"] + 0.05), note["pitch"], 0
        )
    if len(backing) < 8:
        backing = melody.copy()
        backing["pitch"] = rng.permutation(backing["pitch"])
    lines = [lead, lead + rng.choice([-12, 12, 12, 7])]
    for thinning in (1, 2):
        played = backing[::thinning]
        pitch = played["pitch"][np.searchsorted(played["start_seconds"], time, side="right") - 1].astype(
            float
        )
        lines.append(pitch + 12 * np.rint((rng.uniform(55, 70) - pitch) / 24))
    pitch = np.stack(lines, axis=1) + rng.normal(rng.normal(0, 0.1), 0.08, (len(time), 4))
    clarity, clutter = rng.uniform(0, 3.5), rng.uniform(-2, 0.3)
    odds = (wander(rng, 4 * len(time), 3) + wander(rng, 4 * len(time), 14)).reshape(4, -1).T
    odds += [clarity, clarity - rng.uniform(3, 7), clutter, clutter - 0.7]
    odds[lead == 0, :2] = -30
    weight = np.exp(odds * rng.uniform(0.7, 1.1))
    weight *= rng.uniform(0.8, 0.98) / (1 + weight.sum(axis=1, keepdims=True))
    best = np.argsort(-weight, axis=1)[:, :3]
    return Salience(np.take_along_axis(pitch, best, 1), np.take_along_axis(weight, best, 1))
