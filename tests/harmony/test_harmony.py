"""The engine's steps, against constructed signals and plain implementations."""

import numpy as np
import pytest
import stock_songs
from scipy.ndimage import gaussian_filter1d

from byear.arrays import pitch_to_hz
from byear.dsp import StftStream
from byear.harmony import sketch
from byear.harmony.alignment import align
from byear.harmony.candidates import Effort, candidates
from byear.harmony.chroma import FRAME_SECONDS, Chroma
from byear.harmony.extraction import SAMPLE_RATE, STFT, ChromaExtractor, from_notes
from byear.harmony.scoring import compare, least_convincing
from byear.harmony.sequence import (
    BASS,
    COLUMNS,
    CONTOUR,
    MELODY,
    TREBLE,
    VOICE,
    Melody,
    Performance,
    Section,
    pooled,
)
from byear.harmony.signature import BITS, signature, variants
from byear.harmony.trend import trend


def extracted(samples, blocks=1):
    extractor, stream = ChromaExtractor(0), StftStream(STFT)
    for number, block in enumerate(np.array_split(samples.astype(np.float32), blocks), 1):
        extractor.feed(stream.push(block, last=number == blocks))
    return extractor.finish()


def tones(pitches, seconds):
    time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    return np.sin(2 * np.pi * np.outer(time, pitch_to_hz(np.array(pitches)))).mean(axis=1)


def random_performance(seed, frames=300, semitones=0):
    rng = np.random.default_rng(seed)
    treble, bass = (np.roll(rng.integers(levels, size=(frames, 12)), semitones, axis=1) for levels in (4, 2))
    chroma = Chroma(treble, bass, rng.integers(4, size=(frames, 8)), 0.0)
    pitch = rng.integers(55, 70, (1, frames)) + semitones
    return Performance(chroma, Melody(np.arange(frames) * FRAME_SECONDS, pitch, np.ones((1, frames))))


@pytest.mark.parametrize("tuning", [-0.3, 0, 0.4])
def test_a_chord_gives_its_pitch_classes_bass_and_tuning(tuning):
    chroma = Chroma.unpack(extracted(tones(np.array([45, 69, 72, 76]) + tuning, 6)))
    assert len(chroma) == 20
    assert set(np.flatnonzero(chroma.treble[10])) == {9, 0, 4}
    assert chroma.bass[10, 9] == 1
    assert not chroma.bass[10, [0, 4]].any()
    assert chroma.tuning == pytest.approx(tuning, abs=0.12)


def test_blocks_and_loudness_change_nothing_that_matters():
    samples = np.random.default_rng(0).normal(size=8 * SAMPLE_RATE) * 0.1 + tones([60, 67], 8)
    whole, quiet = Chroma.unpack(extracted(samples)), Chroma.unpack(extracted(samples / 64, blocks=37))
    for name in ("treble", "bass", "cepstra"):
        assert (getattr(whole, name) == getattr(quiet, name)).mean() > 0.99


def test_too_short_a_sound_has_no_harmony():
    assert extracted(tones([60], 2)) == b""


def test_four_minutes_take_under_eight_kilobytes_with_their_index():
    packed = from_notes(stock_songs.notes("loop", 0, bpm=120, verses=10))
    arrays = sketch.build([Performance(Chroma.unpack(packed), random_performance(0).melody)])
    assert len(Chroma.unpack(packed)) * FRAME_SECONDS == pytest.approx(240, abs=1)
    assert len(packed) + sum(array.nbytes for array in arrays.values()) < 8000


@pytest.mark.parametrize("rows", [3, 32, 101])
def test_the_trend_is_scipys_gaussian_filter(rows):
    values = np.random.default_rng(rows).normal(size=(rows, 4)).astype(np.float32)
    assert trend(values, 5) == pytest.approx(gaussian_filter1d(values, 5, axis=0, truncate=3), abs=1e-5)


def test_a_path_follows_passages_that_have_changed_places():
    track = np.random.default_rng(0).normal(size=(200, COLUMNS)).astype(np.float32)
    taken = np.r_[120:180, 20:80]
    path = align(track[taken], track)
    assert len(path.query_frames) > 110
    assert (taken[path.query_frames] == path.track_frames).all()


def test_silence_agrees_with_nothing():
    nothing = np.zeros((50, 12), np.uint8)
    silent = Performance(
        Chroma(nothing, nothing, nothing[:, :8], 0.0), Melody(np.zeros(0), *np.zeros((2, 3, 0)))
    )
    assert compare(silent.section(0), random_performance(0).section(0), semitones=0, tempo=1) is None


@pytest.mark.parametrize(("contour", "voice", "convincing"), [(0.2, 0.1, False), (0.6, 0.3, True)])
def test_chords_and_the_notes_that_go_with_them_convince_only_with_the_contour_and_words(
    contour, voice, convincing
):
    ours, other = np.random.default_rng(0).normal(size=(2, 40, COLUMNS)).astype(np.float32)
    shared = np.empty(COLUMNS, np.float32)
    for part, cosine in ((TREBLE, 0.5), (BASS, 0.6), (MELODY, 0.5), (CONTOUR, contour), (VOICE, voice)):
        shared[part] = cosine
    theirs = shared * ours + np.sqrt(1 - shared**2) * other
    agreement = compare(Section(0, ours), Section(0, theirs), semitones=0, tempo=1)
    assert (agreement.evidence > least_convincing(1)) == convincing


def test_signatures_fit_by_the_bits_that_they_share_and_only_in_the_right_key():
    performances = [random_performance(seed, 600) for seed in range(3)]
    stored = np.array([signature(pooled(each.section(0).vectors)) for each in performances])
    clip = pooled(random_performance(1, 600, -4).section(0).vectors[200:350])
    (keys,) = variants(clip, np.ones(1))
    fits = sketch.Sketches([sketch.build(performances)]).fits(keys[:, None], np.arange(3))
    assert (fits == BITS // 2 - np.bitwise_count(stored[:, None] ^ keys).sum(axis=2, dtype=int)).all()
    assert fits[1, 4] > 2 * np.sort(fits, axis=None)[-2]


@pytest.mark.parametrize(("frames", "semitones"), [(100, 0), (100, 5), (700, 11)])
def test_the_index_finds_a_track_and_its_key_across_batches(frames, semitones):
    batches = [
        sketch.build(random_performance(seed, frames) for seed in seeds) for seeds in ([0, 1], [2, 3, 4])
    ]
    query, allowed = random_performance(3, frames, -semitones).section(0), np.ones(5, bool)
    best, second, *_ = candidates(query, sketch.Sketches(batches), allowed, Effort(4, 20, 10, 5))
    assert (best.track, best.semitones, best.tempo) == (3, semitones, 1)
    assert best.score > 5 * second.score
    allowed[3] = False
    assert 3 not in [
        each.track for each in candidates(query, sketch.Sketches(batches), allowed, Effort(4, 20, 10, 5))
    ]
