"""Ranking among random tunes, with hums whose faults are constructed."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from byear.arrays import NOTE
from byear.melody.analysis import INDEX, MELODY, embed, pack, unpack_embeddings
from byear.melody.encoder import LISTS, embed_hum
from byear.melody.hum import prepare
from byear.melody.ranking import rank
from byear.melody.retrieval.window_index import Segments, WindowIndex
from byear.melody.tune import from_salience

HOP_SECONDS = 0.02
TRACKS = 120
EVERYTHING = np.ones(TRACKS, bool)


def build(melodies):
    return WindowIndex(INDEX.build(melodies, [embed(melody) for melody in melodies]))


def random_tune(seed, count=90):
    rng = np.random.default_rng(seed)
    degrees = np.abs(np.cumsum(rng.choice([-3, -2, -1, -1, 0, 1, 1, 2, 3], count)) % 18 - 9)
    lengths = rng.choice([0.25, 0.25, 0.5, 0.5, 0.75], count)
    tune = np.zeros(count, NOTE)
    tune["pitch"] = rng.integers(55, 67) + np.array([0, 2, 4, 5, 7, 9, 11, 12, 14, 16])[degrees]
    tune["end_seconds"] = np.cumsum(lengths)
    tune["start_seconds"] = tune["end_seconds"] - lengths
    return tune


def contour(seed, *, start=12.0, seconds=9.0, tempo=1.0):
    tune = random_tune(seed)
    times = start + np.arange(0, seconds, HOP_SECONDS * tempo)
    return tune["pitch"][np.searchsorted(tune["end_seconds"], times, side="right")].astype(float)


def search(segments, pitch, *, allowed=EVERYTHING, count=5, scan=None):
    return rank(prepare(pitch, hop_seconds=HOP_SECONDS), segments, allowed, count=count, scan=scan)


@pytest.fixture(scope="module")
def melodies():
    return [MELODY.notes(random_tune(seed)) for seed in range(TRACKS)]


@pytest.fixture(scope="module")
def indexes(melodies):
    return [build(melodies[:80]), build(melodies[80:])]


@pytest.fixture(scope="module")
def segments(indexes):
    return Segments(indexes)


@pytest.mark.parametrize("scan", [False, True], ids=["by windows alone", "with the full scan"])
@pytest.mark.parametrize(("track", "tempo"), [(3, 0.5), (40, 0.8), (85, 1), (99, 1.4), (119, 2)])
def test_a_passage_is_found_and_placed_at_half_to_double_tempo(segments, track, tempo, scan):
    first = search(segments, contour(track, tempo=tempo) - 15.3, scan=scan)[0]
    assert (first.track, first.convincing) == (track, True)
    assert first.alignment.seconds(segments)[0] == pytest.approx(12, abs=0.5 * max(1, tempo))


@settings(max_examples=6)
@given(st.integers(0, TRACKS - 1), st.integers(-96, 160))
def test_a_transposed_hum_ranks_the_same(segments, track, quarters):
    pitch = contour(track) + np.random.default_rng(track).integers(-5, 6, 450) / 16
    plain, moved = search(segments, pitch, count=3), search(segments, pitch + quarters / 4, count=3)
    assert [found.track for found in moved] == [found.track for found in plain]
    assert [found.score for found in moved] == pytest.approx([found.score for found in plain], abs=1e-3)


FAULTS = {
    "sinks by a tone": lambda pitch, at: pitch - 2 * at,
    "shrinks every interval by a quarter": lambda pitch, at: 0.75 * pitch,
    "sings two wrong notes": lambda pitch, at: pitch + 3 * (np.abs(at % 0.5 - 0.25) < 0.025),
    "drops an octave midway": lambda pitch, at: pitch - 12 * (at > 0.6),
    "breathes every two seconds": lambda pitch, at: pitch * (at * 9 % 2 < 1.7),
    "speeds up": lambda pitch, at: pitch[((0.8 * at + 0.2 * at**2) * len(at)).astype(int)],
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("track", [7, 100])
def test_a_faulty_singer_still_finds_the_tune(segments, track, fault):
    pitch = contour(track)
    assert search(segments, FAULTS[fault](pitch, np.arange(len(pitch)) / len(pitch)))[0].track == track


@pytest.mark.parametrize("seconds", [3, 30])
def test_hums_of_3_and_30_seconds_find_the_tune(segments, seconds):
    assert search(segments, contour(11, start=2, seconds=seconds))[0].track == 11


def test_a_singer_who_skips_a_passage_still_finds_the_tune(segments):
    found = search(segments, np.append(contour(33, start=3, seconds=7), contour(33, start=27, seconds=7)))[0]
    assert (found.track, found.convincing) == (33, True)


def test_a_singer_who_skips_repeats_and_changes_key_is_followed(segments):
    passages = [(20, 0), (4, 2.5), (20, -1), (12, 4)]
    pitch = np.concatenate([contour(52, start=start, seconds=8) + key for start, key in passages])
    found = search(segments, pitch)[0]
    assert (found.track, found.convincing) == (52, True)
    assert found.alignment.seconds(segments)[0] == pytest.approx(20, abs=0.5)
    assert found.alignment.jumps == pytest.approx([0, 40, 80, 120], abs=4)


def test_a_singer_who_leaves_out_what_is_played_between_two_lines_is_followed(segments):
    first, second = contour(44, start=5, seconds=6), contour(44, start=13.4, seconds=6)
    found = search(segments, np.concatenate([first, np.zeros(20), second]))[0]
    assert (found.track, found.convincing) == (44, True)
    assert found.alignment.seconds(segments)[[0, -1]] == pytest.approx([5, 19.4], abs=0.5)


def test_the_end_of_a_90_second_hum_counts(segments):
    strays = [contour(seed, start=0, seconds=35) for seed in (2000, 2001)]
    assert search(segments, np.concatenate([*strays, contour(61, seconds=20)]))[0].track == 61


def test_several_phrases_of_one_track_outweigh_a_longer_one_of_another(segments):
    phrases = [contour(70, start=start, seconds=7) for start in (25, 2, 14)]
    pitch = np.concatenate([phrases[0], contour(71, seconds=11), *phrases[1:]])
    assert [found.track for found in search(segments, pitch, count=2)] == [70, 71]


def test_a_tune_that_is_only_the_second_candidate_of_a_recording_is_found(indexes):
    pitch, weight = np.zeros((2, 700, 3), np.float32)
    pitch[:, 0], pitch[:, 1] = (
        np.resize(contour(seed, start=0, seconds=35)[::5].repeat(2), 700) for seed in (3000, 3001)
    )
    weight[:, :2] = 0.5, 0.4
    segments = Segments([*indexes, build([pack(from_salience(pitch, weight))])])
    assert search(segments, contour(3001), allowed=np.ones(TRACKS + 1, bool))[0].track == TRACKS


def test_a_tune_convinces_though_it_is_the_only_one_searched(segments):
    assert search(segments, contour(5), allowed=np.arange(TRACKS) == 5)[0].convincing


def test_five_versions_of_a_tune_all_convince(indexes, melodies):
    segments = Segments([*indexes, build([melodies[9]] * 4)])
    found = search(segments, contour(9), allowed=np.ones(TRACKS + 4, bool), count=6)
    assert [one.convincing for one in found] == [True] * 5 + [False]


def test_tunes_that_are_not_there_seldom_convince(segments):
    assert sum(search(segments, contour(seed))[0].convincing for seed in range(1000, 1020)) <= 2


def test_a_tune_does_not_convince_for_being_the_only_one_searched(segments):
    only = np.arange(TRACKS) == 5
    assert sum(search(segments, contour(seed), allowed=only)[0].convincing for seed in range(20, 40)) <= 2


@pytest.mark.parametrize("scan", [False, True])
def test_only_allowed_tracks_are_found(segments, scan):
    found = search(segments, contour(90), allowed=np.arange(TRACKS) % 3 == 0, count=10, scan=scan)
    assert found[0].track == 90
    assert [one.track % 3 for one in found] == [0] * 10


def test_asking_for_every_track_gives_each_once_in_order_of_score(segments):
    found = search(segments, contour(1), count=TRACKS)
    assert sorted(one.track for one in found) == list(range(TRACKS))
    assert (np.diff([1, *(one.score for one in found), 0]) <= 0).all()


def test_a_very_long_track_does_not_turn_up_for_every_hum(indexes):
    segments = Segments([*indexes, build([MELODY.notes(random_tune(5000, count=3000))])])
    allowed = np.ones(TRACKS + 1, bool)
    tops = [search(segments, contour(seed), allowed=allowed, count=1)[0] for seed in range(1000, 1020)]
    # It is a fifth of all the music, but one track of 121.
    assert sum(found.track == TRACKS for found in tops) <= 2


@pytest.mark.parametrize("every", [1, 3])
def test_the_inverted_lists_give_the_nearest_vectors_of_the_allowed_tracks(indexes, melodies, every):
    windows = embed_hum(prepare(contour(2), hop_seconds=HOP_SECONDS), probes=LISTS)
    stored = [unpack_embeddings(embed(melody)).vectors for melody in melodies[:80]]
    allowed = np.arange(80) % every == 0
    cosines = np.where(allowed.repeat(list(map(len, stored))), windows.vectors @ np.concatenate(stored).T, -1)
    found = np.take_along_axis(cosines, indexes[0].nearest(windows, 5, allowed), 1)
    assert np.sort(found) == pytest.approx(np.sort(cosines)[:, -5:], abs=0.01)


def test_lists_that_hold_too_few_windows_give_all_that_they_have(melodies):
    windows = embed_hum(prepare(contour(2), hop_seconds=HOP_SECONDS), probes=LISTS)
    count = len(unpack_embeddings(embed(melodies[0])).lists)
    found = build(melodies[:1]).nearest(windows, count + 2, np.ones(1, bool))
    assert (np.sort(found) == [-1, -1, *range(count)]).all()
