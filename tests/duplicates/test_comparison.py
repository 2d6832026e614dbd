"""Two waveforms side by side, with errors that are known because they were put there."""

import numpy as np
import pytest
from scipy.signal import butter, sosfilt
from sounds import chirps

from byear.quality.alignment import align
from byear.quality.comparison import compare
from byear.quality.findings import SAMPLE_RATE, Comparison, Measures
from byear.quality.ranking import Encoded, is_equalised

SECONDS = 12
PASSAGE = slice(6 * SAMPLE_RATE, round(6.4 * SAMPLE_RATE))


def noise(seed):
    return np.random.default_rng(seed).normal(0, 1, SECONDS * SAMPLE_RATE).astype(np.float32)


@pytest.mark.parametrize("seed", range(3))
def test_music_with_nothing_but_a_deep_bass_is_aligned(seed):
    bass = np.float32(sosfilt(butter(4, (50, 62), "bandpass", fs=SAMPLE_RATE, output="sos"), noise(seed)))
    assert [run.lag for run in align(bass[123:], bass, [0])] == [pytest.approx(123, abs=2)]


def test_an_excerpt_is_found_at_its_own_round_of_a_loop():
    song = np.tile(chirps(0, 3, SAMPLE_RATE), 4) + chirps(1, SECONDS, SAMPLE_RATE) / 10
    comparison = compare(
        song, song[4 * SAMPLE_RATE : 11 * SAMPLE_RATE], [-4, -1, 2], top_hz=7500, lossless=True
    )
    assert (comparison.start, comparison.end, comparison.changes) == (4, 11, [])


@pytest.mark.parametrize(("is_noisy", "changes"), [(True, 0), (False, 1)])
def test_a_burst_of_error_is_a_codecs_only_where_the_music_is_as_noisy(is_noisy, changes):
    song, error = chirps(0, SECONDS, SAMPLE_RATE) + noise(0) / 100, noise(1) / 1000
    song[PASSAGE] += noise(2)[PASSAGE] * 0.2 * is_noisy
    error[PASSAGE] *= 70
    assert len(compare(song, song + error, [0], top_hz=7500, lossless=False).changes) == changes


@pytest.mark.parametrize(
    ("relative_db", "raised_db", "expected"), [(-22, 3, False), (-22, 6, True), (-40, 3, True)]
)
def test_a_coarse_codecs_noise_may_raise_the_treble_a_little(relative_db, raised_db, expected):
    plain = Measures(44_100, [-30.0] * 12 + [-60.0] * 60 + [-90.0] * 16, [0], [0], 16, 0.5, 0, [], [], False)
    raised = plain._replace(spectrum_db=[each + raised_db * (each == -60) for each in plain.spectrum_db])
    comparison = Comparison(0, 0, 30, [], [0, 0], [0, 0], 0, 0, -50, relative_db, swing_db=3, added_noise=12)
    both = Encoded("flac", True, 700_000, plain), Encoded("opus", False, 48_000, raised)
    assert is_equalised(*both, comparison) == expected
