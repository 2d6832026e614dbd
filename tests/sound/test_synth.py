import numpy as np
import pytest

from byear.arrays import NOTE
from byear.demo.arrange import STYLES, arrangement
from byear.demo.tunes import TUNES
from byear.media import synth

RATE = 16000


def one_note(pitch, program=0):
    return np.array([(0.5, 1.5, 0, pitch, 100, program)], NOTE)


@pytest.mark.parametrize("program", range(0, 128, 8))
def test_every_instrument_plays_a_at_440_hz_and_only_while_the_note_lasts(program):
    samples = synth.render(one_note(69, program), sample_rate=RATE)
    one_second = samples[RATE // 2 : 3 * RATE // 2]
    assert np.abs(np.fft.rfft(one_second)).argmax() == pytest.approx(440, abs=1)
    assert not samples[: RATE // 2].any()
    assert len(samples) < 1.7 * RATE
    assert abs(samples[-1]) < 1e-4


def test_harmonics_above_half_the_sample_rate_do_not_fold_back():
    samples = synth.render(one_note(105, program=80), sample_rate=RATE)[RATE // 2 : 3 * RATE // 2]
    spectrum = np.abs(np.fft.rfft(samples * np.hanning(RATE)))
    assert np.delete(spectrum, range(3500, 3541)).max() < 0.01 * spectrum[3520]


def test_a_stretch_rendered_alone_equals_that_stretch_of_the_whole():
    notes = arrangement(TUNES["saints"], STYLES["band"])
    stretch = np.concatenate(list(synth.blocks(notes, sample_rate=8000, first=123_457)))
    np.testing.assert_array_equal(stretch, synth.render(notes, sample_rate=8000)[123_457:])


def test_thousands_of_notes_at_once_stay_within_full_scale():
    notes = np.array([(0, 0.1, 0, i % 128, 127, i % 128) for i in range(5000)], NOTE)
    samples = synth.render(notes, sample_rate=8000)
    assert 0.5 < np.abs(samples).max() <= 1


def test_no_notes_make_no_samples():
    assert len(synth.render(np.empty(0, NOTE), sample_rate=RATE)) == 0
