"""Playlists in libraries of made-up vectors, whose tracks lie at known angles on a circle."""

from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from circle import Circle

from byear import Library
from byear.demo.arrange import STYLES, recording
from byear.demo.files import write_audio
from byear.demo.tunes import TUNES
from byear.errors import QueryError, UsageError
from byear.search import playlist_order
from byear.search.selection import MAX_SEEDS


class Shelf(Circle):
    def play(self, *seeds, **options):
        return self.library.playlist(seeds, **options)

    def paths(self, *seeds, **options):
        return [track.path for track in self.play(*seeds, **options)]

    def angles_of(self, *seeds, **options):
        return self.degrees(self.play(*seeds, **options))


@pytest.fixture
def shelf(tmp_path):
    with closing(Shelf(tmp_path)) as made:
        yield made


@pytest.fixture
def at(shelf):
    return shelf.fill()


def test_a_playlist_is_its_seed_and_then_the_nearest_tracks(shelf, at):
    degrees = shelf.angles_of(at[0], tracks=7)
    assert degrees[0] == 0
    assert sorted(degrees) == [-15, -10, -5, 0, 5, 10, 15]
    assert len(shelf.play(at[0])) == 20


def test_several_seeds_get_equal_shares_and_are_played_in_runs(shelf, at):
    degrees = shelf.angles_of(at[0], at[120], tracks=10)
    assert sorted(degrees[:5]) == [-10, -5, 0, 5, 10]
    assert sorted(degrees[5:]) == [110, 115, 120, 125, 130]


def test_unlike_steers_away(shelf, at):
    assert max(shelf.angles_of(at[0], unlike=[at[20]], tracks=6)) == 0


@pytest.mark.parametrize("length", [{"tracks": 9}, {"minutes": 30}])
def test_a_path_moves_steadily_from_one_track_to_the_other(shelf, at, length):
    degrees = shelf.angles_of(at[0], to=at[120], **length)
    assert (degrees[0], degrees[-1], len(degrees)) == (0, 120, 9)
    assert all(5 <= after - before <= 25 for before, after in pairwise(degrees))


def test_the_shortest_paths_are_their_ends(shelf, at):
    assert shelf.angles_of(at[0], to=at[90], tracks=2) == [0, 90]
    assert shelf.angles_of(at[0], to=at[90], tracks=1) == [0]


def test_a_path_from_a_track_to_itself_is_a_round_trip(shelf, at):
    first, *between, last = shelf.angles_of(at[0], to=at[0], tracks=6)
    assert (first, sorted(between), last) == (0, [-10, -5, 5, 10], 0)


def test_seeds_come_in_their_order_evenly_spaced_and_a_path_goes_by_way_of_each(shelf, at):
    assert shelf.angles_of(at[0], at[120], at[10], tracks=39)[::13] == [0, 120, 10]
    assert shelf.angles_of(at[0], at[80], to=at[160], tracks=9) == pytest.approx(range(0, 161, 20), abs=5)
    assert shelf.angles_of(at[0], at[0], at[90], to=at[90], tracks=3) == [0, 45, 90]


def test_with_no_length_given_there_is_room_for_every_seed_and_as_many_others(shelf, at):
    seeds = list(range(-150, 150, 10))
    degrees = shelf.angles_of(*(at[seed] for seed in seeds))
    assert (degrees[::2], len(set(degrees))) == (seeds, 60)


def test_seeds_that_do_not_all_fit_still_set_the_sound(shelf, at):
    seeds = [at[degrees] for degrees in [*range(0, 50, 5), *range(130, 180, 5)]]
    degrees = shelf.angles_of(*seeds, tracks=8)
    assert degrees[0] == 0
    assert 3 <= sum(each > 90 for each in degrees) <= 5
    assert shelf.angles_of(*seeds, to=at[-90], tracks=8)[::7] == [0, -90]


def test_an_album_or_an_artist_is_a_seed_with_all_of_its_sides(shelf, at):
    for degrees in (1, 2, 121, 122):
        shelf.put(degrees, album="Two Moods", artist="Ana")
    for seed in ("two moods", "ana", shelf.library.albums()[0]):
        degrees = shelf.angles_of(seed, tracks=8)
        assert [sum(abs(each - mood) < 12 for each in degrees) for mood in (0, 120)] == [4, 4]


def test_a_playlist_can_start_from_filters_alone(shelf, at):
    jazz = {shelf.put(degrees, genre="Jazz") for degrees in range(6)}
    assert set(shelf.paths(genre="jazz")) == jazz
    assert shelf.play(genre="polka") == []
    with pytest.raises(UsageError, match="a track to start from, or a filter"):
        shelf.play()


def test_tracks_are_left_out_with_their_copies_even_if_they_are_seeds(shelf, at):
    shelf.put(5, twin=at[5])
    assert sorted(shelf.angles_of(at[0], without=[at[5], at[0]], tracks=3)) == [-10, -5, 10]
    assert max(shelf.angles_of(at[0], only_if=lambda track: shelf.angles[track.path] < -90)) == -95
    keys = np.array([shelf.library.find(at[degrees]).key for degrees in (50, 170)])
    assert shelf.angles_of(at[0], among=keys) == [0, 50, 170]


def test_a_mix_flows_in_tempo_and_around_the_camelot_wheel(shelf):
    rng = np.random.default_rng(0)
    seed = shelf.put(0, bpm=100, musical_key="11A")
    for step in rng.permutation(range(1, 12)):
        shelf.put(rng.uniform(-20, 20), bpm=100 + 3 * (step // 4), musical_key=f"{(10 + step) % 12 + 1}A")
    mix = shelf.play(seed, mix=True)
    fifths = ["F#", "C#", "G#", "Eb", "Bb", "F", "C", "G", "D", "A", "E", "B"]
    assert [track.musical_key for track in mix] == [f"{tonic} minor" for tonic in fifths]
    assert shelf.library.mix(shelf.play(seed)) == mix


def test_a_mix_takes_half_time_for_near_and_keeps_unknown_tempos_and_its_end(shelf):
    paths = [shelf.put(0, **({"bpm": bpm} if bpm else {})) for bpm in (170, 120, None, 86, 100)]
    mix = [track.bpm for track in shelf.play(paths[0], to=paths[1], mix=True)]
    assert (len(mix), list(filter(None, mix))) == (5, [170, 86, 100, 120])


def test_minutes_are_met_within_half_a_track_and_a_long_mix_is_passed_over(shelf, at):
    shelf.put(1, seconds=7200)
    assert sum(track.seconds for track in shelf.play(at[0], minutes=44)) == pytest.approx(44 * 60, abs=100)


def test_no_song_comes_twice_by_its_tags_or_its_sound(shelf, at):
    seed = shelf.put(1, artist="Ána", title="Rain")
    copies = {shelf.put(2, artist="ana", title="Rain (2011 Remaster)"), shelf.put(1, twin=seed)}
    others = {shelf.put(2, artist="Bo", title="Rain"), shelf.put(2, artist="Ana", title="Rain (Part 2)")}
    assert {track.path for track in shelf.play(seed)} & (copies | others) == others
    assert copies < {track.path for track in shelf.play(seed, repeats=True)}


@pytest.mark.parametrize("title", ["I. Allegro", "Track 01"])
def test_one_title_on_several_albums_is_several_pieces(shelf, title):
    pieces = [shelf.put(n, folder=f"{n}", artist="Ensemble", album=f"No. {n}", title=title) for n in range(6)]
    shelf.put(0, twin=pieces[0], folder="best", artist="Ensemble", album="Best Of", title=title)
    assert shelf.paths(pieces[0]) == pieces


def test_an_albums_disc_folders_and_an_artists_duets_have_one_share(shelf, at):
    discs = [
        shelf.put(n / 10, folder=f"box/CD{n % 3 + 1}", album="Box", artist=f"No. {n}", album_artist="Various")
        for n in range(9)
    ]
    duets = [shelf.put(90 + n / 10, artist=(f"Guest {n}", "Ana")) for n in range(9)]
    for flood in (discs, duets):
        assert len(set(shelf.paths(flood[0], tracks=9)) & set(flood)) == 2


@pytest.mark.parametrize("tag", ["artist", "album"])
def test_one_source_does_not_flood_a_playlist(shelf, at, tag):
    flood = [shelf.put(number / 10, **{tag: "Prolific"}) for number in range(30)]
    assert 2 <= sum(track.path in flood for track in shelf.play(flood[0])) <= 3


def test_variety_gives_way_when_there_is_nothing_else_but_a_stated_limit_does_not(shelf):
    paths = [shelf.put(number, artist="AB"[number >= 20]) for number in range(40)]
    assert Counter(track.artist for track in shelf.play(paths[0], tracks=12)) == {"A": 6, "B": 6}
    assert Counter(track.artist for track in shelf.play(paths[0], tracks=12, per_artist=4)) == {
        "A": 4,
        "B": 4,
    }


def test_excluded_folders_and_deleted_files_are_left_out(shelf, at):
    book = shelf.put(1, folder="audiobooks")
    at[5].unlink()
    assert sorted(shelf.angles_of(book, tracks=3, exclude=book.parent)) == [-5, 0, 10]


def test_a_library_that_runs_out_gives_what_it_has(shelf):
    only = shelf.put(0)
    assert shelf.angles_of(only) == [0]
    shelf.put(180)
    assert shelf.angles_of(only, minutes=60) == [0, 180]


@pytest.mark.parametrize(
    "options",
    [
        {"tracks": 0},
        {"minutes": float("inf")},
        {"minutes": 0},
        {"minutes": float("nan")},
        {"tracks": 5, "minutes": 5},
        {"per_artist": 0},
        {"without": ["x"] * (MAX_SEEDS + 1)},
    ],
)
def test_impossible_lengths_are_refused(shelf, options):
    with pytest.raises(UsageError):
        shelf.play(shelf.put(0), **options)


def test_a_long_playlist_is_ordered_in_blocks_and_keeps_its_ends_and_every_track(shelf, at, monkeypatch):
    monkeypatch.setattr(playlist_order, "_BLOCK_TRACKS", 7)
    path = shelf.angles_of(at[0], to=at[150], tracks=31)
    assert (path[0], path[-1], len(set(path))) == (0, 150, 31)
    assert np.abs(np.diff(path)).max() <= 7 * 5  # what one block spans
    assert (
        sorted(shelf.angles_of(at[0], tracks=10**9)) == sorted(shelf.angles_of(at[0], minutes=1e9)) == [*at]
    )


def test_a_mix_of_thousands_never_jumps_in_tempo(shelf):
    first = shelf.library.find(shelf.put(0))
    tempos = [100, *np.random.default_rng(0).uniform(100, 140, 2100)]
    tracks = [replace(first, id=number, bpm=bpm) for number, bpm in enumerate(tempos)]
    mixed = shelf.library.mix(tracks)
    assert (mixed[0].id, sorted(track.id for track in mixed)) == (0, list(range(len(tracks))))
    assert np.abs(np.diff([track.bpm for track in mixed])).max() < 1


def test_a_seed_that_is_not_found_is_named(shelf):
    with pytest.raises(QueryError, match=r"^zebra crossing: "):
        shelf.play(shelf.put(0), to="zebra crossing")


def test_two_versions_of_a_song_are_kept_apart_whatever_their_tags(tmp_path):
    played = {"a": ("greensleeves", "piano"), "b": ("greensleeves", "strings"), "c": ("saints", "band")}
    for name, (tune, style) in played.items():
        samples = recording(TUNES[tune], STYLES[style], sample_rate=16_000)
        write_audio(tmp_path / f"music/{name}.flac", samples, sample_rate=16_000)
    with Library(tmp_path / "library") as library:
        library.add(tmp_path / "music", only=["similar", "versions"], workers=1)
        seed = tmp_path / "music/a.flac"
        assert [track.title for track in library.playlist(seed)] == ["a", "c"]
        assert next(library.radio(seed)).title == "c"
        assert len(library.playlist(seed, repeats=True)) == len(library.playlist(seed, quick=True)) == 3
        (tmp_path / "music/covers").mkdir()
        (tmp_path / "music/b.flac").rename(tmp_path / "music/covers/a (Live).flac")
        library.add(only=["similar", "versions"], workers=1)
        assert [track.title for track in library.playlist(seed, quick=True)] == ["a", "c"]


def test_a_playlist_starts_from_style_words_alone(library):
    (word, count), *_ = Counter(word for track in library.tracks() for word in track.styles).most_common()
    tracks = library.playlist(style=word, repeats=True)
    assert [word in track.styles for track in tracks] == [True] * count
