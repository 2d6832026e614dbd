"""Simulated singers: the hums that the matching models learn from.

These are made by rule; singers.py has the real ones. They are drawn from good to nearly tone-deaf, and
most keep time better than pitch.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter

from byear.arrays import FloatArray, Notes
from byear.errors import QueryError
from byear.melody.hum import Hum, prepare

HOP_SECONDS = 0.025
Random = np.random.Generator


def wander(rng: Random, count: int, memory: float) -> FloatArray:
    """Noise of unit variance that forgets its past over `memory` items."""
    keep = np.exp(-1 / memory)
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=count), zi=[keep * rng.normal()])[0]


def _intonation(pitch: FloatArray, after_pause: FloatArray, rng: Random, error: float) -> FloatArray:
    """The notes as sung: shrunken intervals, a wandering key, wrong notes, a new key after a breath."""
    count = len(pitch)
    leap = np.diff(pitch, prepend=pitch[0])
    moved = np.where(leap != 0, 1, 0.35)
    slips = rng.normal(size=count) * moved * (0.75 + 0.1 * np.abs(leap).clip(0, 12)) * error
    slips -= np.sign(leap) * (np.abs(leap) - 3).clip(0, 9) * rng.uniform(0, 0.4) * min(error, 1)
    sung = (pitch - pitch.mean()) * np.clip(
        rng.normal(1 - 0.15 * min(error, 1.2), 0.02 + 0.1 * error), 0.5, 1.2
    )
    sung += lfilter([1], [1, -rng.uniform(0.2, 0.8)], slips) * 0.8
    drift = rng.normal(rng.normal(-0.02, 0.05), 0.22, count) + after_pause * rng.standard_t(3, count) * 0.5
    sung += lfilter([1], [1, -0.97], drift * error * rng.uniform(0.2, 1.2))
    wrong = rng.random(count) < rng.exponential(0.04)
    return sung + wrong * rng.choice([-5, -3, -2, -2, -1, 1, 2, 2, 3], count)


def sing(
    melody: Notes, rng: Random, *, tempo: float = 1, error: float | None = None
) -> tuple[FloatArray, FloatArray]:
    """A contour with a pitch for each `HOP_SECONDS`, and the second of the song that each belongs to.

    `tempo` is seconds of the song for a second of the hum. `error` is the singer's typical miss in semitones;
    giving it makes this the recorded performance, which keeps the song's time.
    """
    performed = error is not None
    if error is None:
        error = min(0.5 * np.exp(rng.normal(0, 0.62)), 1.8)
    start = melody["start_seconds"].astype(np.float64)
    # Quick ornaments are the first thing that a singer leaves out.
    gap = np.diff(start, append=np.inf)
    kept = (gap > 0.03) & ~((gap < 0.24) & (rng.random(len(gap)) < rng.exponential(0.15)))
    kept[0] = True
    start, end, pitch = start[kept], melody["end_seconds"][kept], melody["pitch"][kept].astype(np.float64)
    span = np.diff(start, append=max(end[-1], start[-1] + 0.1)).clip(0.02)
    sounding = np.minimum(end - start, span)
    count, pause = len(span), (span > 0.75) | (span - sounding > 0.2)
    if performed:
        lengths = np.diff(np.append(0, np.cumsum(span) + rng.normal(0, 0.03, count))).clip(0.03)
    else:
        looseness = min(0.11 * np.exp(rng.normal(0, 0.5)), 0.35)
        usual = np.median(span)
        lengths = usual * (span / usual) ** rng.uniform(0.85, 1.03)
        patience = rng.uniform(0.15, 1.15) if rng.random() < 0.6 else 1.0
        lengths = np.minimum(lengths, 0.7) + (lengths - 0.7).clip(0, 2.2) * patience
        lengths *= (
            np.exp(looseness * (rng.normal(size=count) * (1 + pause) + 0.6 * wander(rng, count, 12))) / tempo
        )
        lengths += (rng.random(count) < 0.01 + 0.1 * pause) * rng.exponential(0.3, count)
        # A syllable that comes early or late takes its time from its neighbour, and leaves the beat alone.
        shifts = (rng.random(count - 1) < rng.exponential(0.15)) * rng.uniform(-0.4, 0.4, count - 1)
        lengths += np.diff(shifts * np.minimum(lengths[1:], lengths[:-1]), prepend=0, append=0)
    bounds = np.append(0, np.cumsum(lengths))
    time = np.arange(0, bounds[-1], HOP_SECONDS)
    note = np.searchsorted(bounds, time, side="right") - 1
    age, left = time - bounds[note], bounds[note + 1] - time

    target = _intonation(pitch, np.roll(pause, 1), rng, error)[note]
    turn = (rng.random(count) < rng.exponential(0.05)) * rng.choice([-3, -2, -1, 2, 2], count)
    target += turn[note] * ((age / lengths[note] < 0.4) ^ (rng.random(count) < 0.5)[note])
    glide = np.exp(-HOP_SECONDS / rng.uniform(0.012, 0.065))
    contour = lfilter([1 - glide], [1, -glide], target, zi=[glide * target[0]])[0]
    scoop = rng.normal(-0.7, 0.9, count) * rng.uniform(0.1, 1.3) * (1 + np.roll(pause, 1))
    contour += scoop[note] * np.exp(-age / rng.uniform(0.04, 0.14))
    contour += (rng.normal(0, 1, count) * error * rng.uniform(0, 1.1))[note] * (age / lengths[note] - 0.5)
    contour += wander(rng, len(time), 4) * rng.uniform(0.05, 0.2 + 0.2 * error)
    contour += (
        np.sin(2 * np.pi * rng.uniform(4.5, 7) * time) * rng.exponential(0.12) * np.minimum(age / 0.4, 1)
    )

    consonants = (rng.random(count) < rng.uniform(0.05, 1)) * rng.exponential(rng.uniform(0.02, 0.08), count)
    breath = (span - sounding) / span * lengths * rng.uniform(0.5, 1.1, count)
    breath += pause * (rng.random(count) < 0.7) * lengths * rng.uniform(0.1, 0.5, count)
    silence = np.minimum(np.maximum(consonants, breath), lengths * 0.65 + (lengths - 1.5).clip(0) * 0.35)
    fall = rng.normal(-0.5, 0.7, count) * (silence > 0.03) * rng.uniform(0, 1.5)
    contour += fall[note] * np.exp(-(left - silence[note]).clip(0) / 0.05)
    if not performed and rng.random() < 0.15:
        contour += ((rng.random(count) < 0.06) * rng.choice([-12, 12], count))[note]
    contour += pitch.mean() if performed else rng.uniform(50, 66)
    return np.where(left > silence[note], contour, 0), start[note] + age / lengths[note] * span[note]


def hummed(
    melody: Notes, rng: Random, *, tempo: float = 1, seconds: float = 30
) -> tuple[Hum, FloatArray] | None:
    """A simulated singer's query, as `tracked` gives it."""
    contour, source = sing(melody, rng, tempo=tempo)
    frames = int(seconds / HOP_SECONDS)
    return tracked(contour[:frames], source[:frames], rng, hop_seconds=HOP_SECONDS)


def tracked(
    contour: FloatArray, source: FloatArray, rng: Random, *, hop_seconds: float
) -> tuple[Hum, FloatArray] | None:
    """A query as the matcher gets it, and the second of the song for each frame; None if it holds no tune."""
    if not contour.any():
        return None
    if rng.random() < 0.35:  # some pitch trackers report no silence at all, and some pitch files leave it out
        voiced = np.flatnonzero(contour)
        if rng.random() < 0.7:
            taken = voiced[np.linspace(0, len(voiced) - 1, len(contour)).astype(int)]
            contour, source = contour[taken], source[taken]
        else:
            contour = np.interp(np.arange(len(contour)), voiced, contour[voiced])
    if rng.random() < 0.15:  # a word or a false start, before or after
        count = min(int(rng.integers(6, 30)), len(contour))
        where = slice(0, count) if rng.random() < 0.5 else slice(-count, None)
        contour[where] = contour.max() - 8 + 3 * wander(rng, count, 10)
    if rng.random() < 0.15:  # a tracker's slips: a consonant, a creak, a wrong harmonic
        for at in rng.integers(
            len(contour), size=rng.poisson(len(contour) * hop_seconds * rng.uniform(0.1, 1))
        ):
            slip = contour[at : at + int(rng.uniform(0.05, 0.3) / hop_seconds)]
            slip += (slip > 0) * rng.choice([-12, 12, -7, 7, rng.normal(-2, 4), rng.normal(-2, 4)])
    try:
        hum = prepare(contour, hop_seconds=hop_seconds)
    except QueryError:
        return None
    return hum, np.interp(hum.seconds + 0.05, np.arange(len(source)) * hop_seconds, source)


def varied(melody: Notes, rng: Random, *, freedom: float) -> Notes:
    """The tune as someone else has it, in the same time: other notes of its scale, turns, syllables sung
    early or late, and a line taken higher or lower. A `freedom` of 1 changes about one note in three."""
    scale = np.flatnonzero(np.isin(np.arange(128) % 12, melody["pitch"] % 12))
    degree = np.searchsorted(scale, melody["pitch"])
    start, end = melody["start_seconds"].astype(np.float64), melody["end_seconds"].astype(np.float64)
    count, gap = len(melody), np.diff(start, append=end[-1]).clip(0)
    run = np.cumsum(rng.random(count) < 0.6)
    degree += ((rng.random(count + 1) < 0.25 * freedom) * rng.choice([-2, -1, -1, 1, 1, 2], count + 1))[run]
    line = np.cumsum(rng.random(count) < 0.15)
    degree += ((rng.random(count + 1) < 0.06 * freedom) * rng.choice([-3, -2, 2, 2, 3], count + 1))[line]
    shift = (rng.random(count) < 0.5 * freedom) * rng.uniform(-0.45, 0.45, count)
    shift *= np.minimum(np.minimum(gap, np.roll(gap, 1)), 0.7) * (np.arange(count) > 0)
    notes = melody.copy()
    notes["start_seconds"], notes["end_seconds"] = start + shift, end + np.roll(shift, -1)
    notes["pitch"] = scale[degree.clip(0, len(scale) - 1)]
    turned = (end - start > 0.3) & (rng.random(count) < 0.3 * freedom)
    turns = notes[turned]
    turns["start_seconds"] += rng.uniform(0.4, 0.8, len(turns)) * (
        turns["end_seconds"] - turns["start_seconds"]
    )
    turns["pitch"] = scale[(degree[turned] + rng.choice([-2, -1, -1, 1], len(turns))).clip(0, len(scale) - 1)]
    notes["end_seconds"][turned] = turns["start_seconds"]
    notes = np.concatenate([notes[(rng.random(count) > 0.08 * freedom) | (np.arange(count) == 0)], turns])
    notes["end_seconds"] = np.maximum(notes["end_seconds"], notes["start_seconds"] + 0.05)
    return notes[np.argsort(notes["start_seconds"], kind="stable")]


def out_of_key(contour: FloatArray, rng: Random, *, hop_seconds: float) -> FloatArray:
    """For those who can't hold a tune: a new key after a breath or a leap, and a range of their own."""
    voiced = contour > 0
    pitch = contour[voiced]
    breaks = (np.diff(np.flatnonzero(voiced), prepend=0) > 3) | (np.abs(np.diff(pitch, prepend=0)) > 2)
    chance = rng.uniform(0.05, 0.4) * len(contour) * hop_seconds / (breaks.sum() + 1)
    keys = np.cumsum(breaks * (rng.random(len(pitch)) < chance) * rng.standard_t(4, len(pitch)) * 1.6)
    keys -= uniform_filter1d(keys, int(15 / hop_seconds))
    contour = contour.copy()
    contour[voiced] = pitch.mean() + (pitch - pitch.mean()) * np.exp(rng.normal(-0.03, 0.2)) + keys
    return contour


def slack(contour: FloatArray, rng: Random, *, hop_seconds: float) -> FloatArray:
    """For those who sing without effort: notes run into each other, and one end of the range is missed."""
    voiced = contour > 0
    pitch = uniform_filter1d(contour[voiced], 1 + int(rng.uniform(0, 0.3) / hop_seconds))
    side = rng.choice([-1, -1, 1])
    beyond = (side * pitch - np.quantile(side * pitch, rng.uniform(0.5, 0.85))).clip(0)
    contour = contour.copy()
    contour[voiced] = pitch - side * beyond * rng.uniform(0.2, 0.8)
    return contour
