from dataclasses import replace

import librosa
import numpy as np
import pytest

from byear.demo.arrange import STYLES, arrangement
from byear.demo.files import write_midi
from byear.demo.queries import simulated_hum
from byear.demo.tunes import TUNES, read_score
from byear.media.midi import read_notes


@pytest.mark.parametrize("tune", TUNES.values(), ids=TUNES)
def test_every_bar_is_full(tune):
    for bar in tune.score.split("|"):
        *_, (start, _, _) = read_score(replace(tune, score=f'"C"{bar}C')).notes
        assert start == tune.beats_per_bar, bar


def test_the_ode_to_joy_begins_as_beethoven_wrote_it():
    notes = read_score(replace(TUNES["ode-to-joy"], transpose=2)).notes
    written = ["F#4", "F#4", "G4", "A4", "A4", "G4", "F#4", "E4", "D4", "D4", "E4", "F#4"]
    assert [pitch for _, _, pitch in notes[:12]] == librosa.note_to_midi(written).tolist()


def test_a_midi_file_holds_the_arrangement(tmp_path):
    notes = arrangement(TUNES["twinkle"], STYLES["band"])
    write_midi(tmp_path / "a.mid", notes)
    read, written = (
        np.sort(n, order=["part", "pitch", "start_seconds"]) for n in (read_notes(tmp_path / "a.mid"), notes)
    )
    assert read[["pitch", "program"]].tolist() == written[["pitch", "program"]].tolist()
    np.testing.assert_allclose(read["start_seconds"], written["start_seconds"], atol=0.002)


def test_a_simulated_hum_of_twinkle_leaps_a_fifth():
    hum = simulated_hum(TUNES["twinkle"], sample_rate=8000, seconds=4)
    first, third = (np.abs(np.fft.rfft(hum[at : at + 2000], 8000)).argmax() for at in (3200, 12000))
    assert 12 * np.log2(third / first) == pytest.approx(7, abs=1)
