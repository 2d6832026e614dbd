import numpy as np
import pytest
from sounds import midi_file, played

from byear import UnreadableError
from byear.media import midi
from byear.media.pitch_file import read_pitch

TUNE = [60, 62, 60, 60, 64, 60]


def test_a_change_of_tempo_on_another_track_moves_the_notes(tmp_path):
    twice_as_slow = [(100, 0xFF, 0x51, 3, *(1_000_000).to_bytes(3))]
    notes = midi.read_notes(midi_file(tmp_path / "a.mid", twice_as_slow, played([60, 62, 64])))
    np.testing.assert_allclose(notes["start_seconds"], [0, 0.5, 1.5])
    np.testing.assert_allclose(notes["end_seconds"], [0.5, 1.5, 2.5])


def test_the_channels_of_a_type_0_file_are_parts_and_drums_are_left_out(tmp_path):
    events = played([60]) + played([36], channel=9) + played([72], channel=3)
    notes = midi.read_notes(midi_file(tmp_path / "a.kar", events))
    assert (notes["pitch"].tolist(), notes["part"].tolist()) == ([60, 72], [0, 1])


@pytest.mark.parametrize("unended", [[0], [2], [5], range(6)])
def test_notes_that_never_end_give_the_clean_files_tune(tmp_path, unended):
    events = played(TUNE)
    for number in unended:
        events[2 * number + 1] = (100, 0xFF, 0x01, 0)  # an empty text, where the release was
    notes = midi.read_notes(midi_file(tmp_path / "a.mid", events))
    assert notes["pitch"].tolist() == TUNE
    np.testing.assert_allclose(notes["start_seconds"], np.arange(6) / 2)
    np.testing.assert_allclose(notes["end_seconds"][:-1], np.arange(1, 6) / 2)


def test_a_midi_file_in_a_riff_wrapper_is_read(tmp_path):
    path = midi_file(tmp_path / "a.rmi", played(TUNE))
    path.write_bytes(b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + path.read_bytes())
    assert midi.is_midi(path)
    assert midi.read_notes(path)["pitch"].tolist() == TUNE


@pytest.mark.parametrize(
    ("events", "division", "cause"),
    [(played([36, 38], channel=9), 100, "only drums"), ([], 100, "no notes"), (played(TUNE), 0, "zero")],
)
def test_a_midi_file_with_no_tune_names_the_cause(tmp_path, events, division, cause):
    with pytest.raises(UnreadableError, match=cause):
        midi.read_notes(midi_file(tmp_path / "a.mid", events, division=division))


def test_too_many_notes_are_refused(tmp_path):
    with pytest.raises(UnreadableError, match="500,000 notes"):
        midi.read_notes(midi_file(tmp_path / "a.mid", played([60], ticks=1) * (midi.MAX_NOTES + 1)))


@pytest.mark.parametrize(
    "text", ["0\n60.5\n62\n", "\ufeff0\r\n60.5\r\n62", "\n0\n\n 60.5\t\n6.2e1\n\n", "0\r60.5\r62"]
)
def test_a_pitch_file_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "a.pv").write_bytes(text.encode())
    assert read_pitch(tmp_path / "a.pv").tolist() == [0, 60.5, 62]


@pytest.mark.parametrize("line", ["220.0", "60,5", "nan", "-1", "0.032 60"])
def test_a_line_that_isnt_a_pitch_is_named(tmp_path, line):
    (tmp_path / "a.pv").write_text(f"60\n\n{line}\n")
    with pytest.raises(UnreadableError, match=f"line 3 has '{line}'"):
        read_pitch(tmp_path / "a.pv")
