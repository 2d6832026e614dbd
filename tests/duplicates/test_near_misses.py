"""Files that are much alike, and are no copies."""

import av
import numpy as np
import pytest
from duplicate_files import CD, groups, lowpassed, music, names, write
from sounds import RATE, chirps, encode, midi_file, played

WORD = slice(6 * RATE, round(6.3 * RATE))
TIME = np.arange(12 * RATE) / RATE


def replaced(song, word):
    return np.concatenate([song[: WORD.start], word, song[WORD.stop :]])


EDITS = {
    "muted": (lambda song: replaced(song, 0 * song[WORD]), "is silent"),
    "bleeped": (lambda song: replaced(song, np.sin(2000 * np.pi * TIME[WORD]) / 4), "sounds different"),
    "reversed": (lambda song: replaced(song, song[WORD][::-1]), "sounds different"),
    "cut out": (lambda song: replaced(song, []), "skips a part"),
    "with a soft word": (lambda song: replaced(song, song[WORD] + chirps(99, 0.3) / 10), "sounds different"),
}


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edits")
    for seed, (name, (edit, _)) in enumerate(EDITS.items()):
        encode(folder / "music" / name / "explicit.mp3", chirps(seed, 12), title="Song")
        encode(folder / "music" / name / "clean.flac", edit(chirps(seed, 12)))
    return {group.tracks[0].path.parent.name: group for group in groups(folder)}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_of_one_word_is_shown_apart_with_its_place(edited, name):
    group = edited[name]
    ((near_miss,), (difference,)) = group.near_misses, group.near_misses[0].differences
    assert (group.spare, near_miss.reason) == ((), EDITS[name][1])
    assert (difference.start, difference.end) == pytest.approx((6, 6.3), abs=0.15)


@pytest.mark.parametrize("name", ["muted", "cut out"])
def test_the_file_that_has_the_word_leads(edited, name):
    assert names(edited[name].tracks) == ["explicit.mp3"]


def test_tracks_with_one_loop_and_soft_tunes_of_their_own_are_no_copies(tmp_path):
    loop = np.tile(chirps(0, 2), 6)
    for seed in range(1, 5):
        encode(tmp_path / f"music/{seed}.flac", loop + chirps(seed, 12) / 20)
    encode(tmp_path / "music/4.mp3", loop + chirps(4, 12) / 20)
    assert [names(group.tracks) for group in groups(tmp_path) if group.spare] == [["4.flac", "4.mp3"]]


def test_another_equalisation_is_no_copy(tmp_path):
    song = chirps(0, 12)
    encode(tmp_path / "music/plain.flac", song)
    encode(tmp_path / "music/bright.flac", np.append(song[1:] - 0.6 * song[:-1], 0))
    assert [group.spare for group in groups(tmp_path)] == [()]


def test_a_shaker_sets_a_mix_apart_though_it_has_no_partials(tmp_path):
    song = chirps(0, 12)
    shaker = np.random.default_rng(0).normal(0, 0.03, len(song)) * np.exp(-60 * (TIME % 0.25))
    encode(tmp_path / "music/plain.flac", song)
    encode(tmp_path / "music/shaken.flac", song + shaker)
    assert [group.spare for group in groups(tmp_path)] == [()]


def test_a_shaker_that_is_softer_than_the_hiss_sets_a_mix_apart(tmp_path):
    hiss, noise = np.random.default_rng(0).normal(0, 0.01, (2, len(TIME)))
    song = lowpassed(chirps(0, 12), 2200 * CD / RATE) + hiss
    encode(tmp_path / "music/plain.flac", song)
    encode(tmp_path / "music/shaken.flac", song + noise * np.exp(-60 * (TIME % 0.25)))
    assert [group.spare for group in groups(tmp_path)] == [()]


def test_a_mix_with_a_shaker_makes_no_poor_copy_of_its_backing_spare(tmp_path):
    song = music(0, 12)
    strokes = np.exp(-60 * (np.arange(song.shape[1]) / CD % 0.25))
    write(tmp_path / "music/backing.mp3", song)
    write(
        tmp_path / "music/mix.flac", song + np.random.default_rng(1).normal(0, 0.01, len(strokes)) * strokes
    )
    assert [group.spare for group in groups(tmp_path)] == [()]


def test_a_poor_copy_goes_with_its_source_and_not_with_a_mix_that_its_noise_hides(tmp_path):
    song = music(0, 12)
    write(tmp_path / "music/backing.flac", song)
    write(tmp_path / "music/poor.mp3", song)
    song[:, 6 * CD : 7 * CD] += lowpassed(np.random.default_rng(1).normal(0, 0.005, CD), 3000)
    mix = write(tmp_path / "music/mix.flac", song, title="Tagged")
    (group,) = groups(tmp_path)
    assert names(group.tracks) == ["backing.flac", "poor.mp3"]
    assert [each.track.path for each in group.near_misses] == [mix]


def test_silence_where_the_other_has_a_lone_stroke_is_no_dropout(tmp_path):
    song = np.concatenate([chirps(0, 6), np.zeros(RATE), chirps(1, 6)])
    encode(tmp_path / "music/plain.flac", song)
    song[round(6.5 * RATE) :][: RATE // 25] = np.random.default_rng(0).normal(0, 0.1, RATE // 25)
    encode(tmp_path / "music/struck.flac", song)
    assert [group.spare for group in groups(tmp_path)] == [()]


@pytest.mark.parametrize("edit", ["shaker", "reversed word"])
def test_clipping_hides_no_difference(tmp_path, edit):
    song = chirps(0, 12)
    shaker = np.random.default_rng(0).normal(0, 0.02, len(song)) * np.exp(-60 * (TIME % 0.25))
    edited = song + shaker if edit == "shaker" else replaced(song, song[WORD][::-1])
    encode(tmp_path / "music/edited.flac", edited)
    encode(tmp_path / "music/clipped.flac", (song * 2 / np.abs(song).max()).clip(-1, 1))
    (group,) = groups(tmp_path)
    assert (group.spare, len(group.near_misses)) == ((), 1)
    assert sorted(names(group.members)) == ["clipped.flac", "edited.flac"]


def test_a_dropout_in_a_loop_is_not_taken_for_a_cut(tmp_path):
    song = np.tile(chirps(0, 2), 6) + chirps(1, 12) / 100
    encode(tmp_path / "music/whole.flac", song)
    encode(tmp_path / "music/damaged.flac", song * ((TIME < 6.2) | (TIME > 6.3)), title="Song")
    (group,) = groups(tmp_path)
    assert names(group.tracks) == ["whole.flac", "damaged.flac"]


def test_a_lost_frame_excuses_no_edit_beside_it(tmp_path):
    song = chirps(0, 12)
    encode(tmp_path / "music/edited.flac", replaced(song, song[WORD][::-1]))
    data = bytearray(encode(tmp_path / "music/damaged.flac", song).read_bytes())
    at = round(len(data) * 6.5 / 12)
    data[at : at + 20] = bytes(20)
    (tmp_path / "music/damaged.flac").write_bytes(data)
    assert [group.spare for group in groups(tmp_path)] == [()]


def remux(path, *sources, video=False):
    """A Matroska file with the very packets of these files."""
    with av.open(path, "w", format="matroska") as output:
        inputs = [av.open(source) for source in sources]
        streams = [output.add_stream_from_template(each.streams.audio[0]) for each in inputs]
        if video:
            picture = output.add_stream("mpeg4", rate=1, width=32, height=32)
            frames = [av.VideoFrame(32, 32, "yuv420p") for _ in range(3)]
            output.mux([packet for frame in (*frames, None) for packet in picture.encode(frame)])
        for source, stream in zip(inputs, streams, strict=True):
            for packet in source.demux(audio=0):
                if packet.size:
                    packet.stream = stream
                    output.mux(packet)
            source.close()


def test_a_file_that_holds_more_than_the_sound_is_a_copy_only_of_its_very_bytes(tmp_path):
    song, other = (
        encode(tmp_path / "music/song.flac", chirps(0, 8)),
        encode(tmp_path / "b.flac", chirps(1, 8)),
    )
    remux(tmp_path / "music/plain.mka", song)
    remux(tmp_path / "music/two.mka", song, other)
    remux(tmp_path / "music/video.mkv", song, video=True)
    (tmp_path / "music/video (1).mkv").write_bytes((tmp_path / "music/video.mkv").read_bytes())
    found = groups(tmp_path)
    assert [sorted(names(group.tracks)) for group in found] == [
        ["plain.mka", "song.flac"],
        ["video (1).mkv", "video.mkv"],
    ]
    assert [each.reason for each in found[0].near_misses] == ["has a second stream of sound", "has a video"]


def test_ogg_files_that_differ_in_a_later_link_are_no_copies(tmp_path):
    jingle = encode(tmp_path / "jingle.ogg", chirps(0, 30)).read_bytes()
    (tmp_path / "music").mkdir()
    for seed in (1, 2):
        link = encode(tmp_path / "link.ogg", chirps(seed, 2, 48_000), rate=48_000).read_bytes()
        (tmp_path / f"music/{seed}.ogg").write_bytes(jingle + link)
    assert [group.spare for group in groups(tmp_path)] == [()]


def test_a_midi_file_with_drums_is_no_copy_of_one_without(tmp_path):
    (tmp_path / "music").mkdir()
    tune = played(range(60, 80))
    midi_file(tmp_path / "music/sketch.mid", tune)
    midi_file(tmp_path / "music/with drums.mid", tune, played([36, 38] * 10, channel=9))
    (group,) = groups(tmp_path)
    assert names([*group.tracks, group.near_misses[0].track]) == ["with drums.mid", "sketch.mid"]
