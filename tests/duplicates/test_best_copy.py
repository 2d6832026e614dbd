"""Which copy leads. Each case is a recording of its own, and all lie in one library."""

import random
import shutil

import av
import numpy as np
import pytest
import soxr
from duplicate_files import CD, decoded, groups, lowpassed, music, names, write
from sounds import chirps

from byear.quality.comparison import compare
from byear.quality.findings import Comparison, Measures
from byear.quality.framing import frames_of
from byear.quality.ranking import Encoded, advantage
from byear.quality.verdict import COPY, Verdict

CASES = {}


def case(reason, fault):
    """The function writes a file named `keep` and one named `other` into a folder."""
    return lambda function: CASES.setdefault(function.__name__, (function, reason, fault))


@case("more treble", "lacks the treble from 8")
def lossless_with_no_treble(folder, song):
    write(folder / "keep.mp3", song)
    write(folder / "other.flac", lowpassed(song, 8000))


@case("the lossless copy adds nothing", "lossless, but adds nothing")
def lossless_made_from_the_lossy_one(folder, song):
    write(folder / "other.flac", decoded(write(folder / "keep.mp3", song)))


def fine_aac(path, song):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", format="ipod") as output:
        stream = output.add_stream("aac", rate=CD, bit_rate=320_000, options={"aac_coder": "fast"})
        frame = av.AudioFrame.from_ndarray(song.astype(np.float32, order="C"), format="fltp", layout="stereo")
        frame.sample_rate, frame.pts = CD, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])


def through(path, song):
    """The song after a lossy codec, whose file is then lost."""
    samples = decoded(write(path, song))
    path.unlink()
    return samples


@case("less noise", "lossless, but has noise")
def lossless_made_from_a_lost_mp3(folder, song):
    song = lowpassed(song, 10_000)
    write(folder / "keep.flac", song)
    write(folder / "other.flac", through(folder / "lost.mp3", song), title="Tagged")


@case("can't tell which sounds better", "sounds as good")
def lossy_made_from_a_lossless_file_with_a_lossy_past(folder, song):
    song = through(folder / "lost.m4a", lowpassed(song, 10_000))
    write(folder / "keep.flac", song)
    fine_aac(folder / "other.m4a", song)


@case("the source of the other", "made from the best one")
def far_higher_rate_made_from_a_poor_mp3(folder, song):
    fine_aac(folder / "other.m4a", decoded(write(folder / "keep.mp3", song)))


@case("the source of the other", "made from the best one")
def dithered_lossless_made_from_the_lossy_one(folder, song):
    song = decoded(write(folder / "keep.mp3", song))
    write(folder / "other.flac", song + np.random.default_rng(0).normal(0, 1e-4, song.shape), title="Tagged")


@case("higher bit rate adds nothing", "higher bit rate adds nothing")
def dithered_lossless_made_from_the_opus_file(folder, song):
    song = decoded(write(folder / "keep.opus", soxr.resample(song.T, CD, 48_000).T, rate=48_000))
    dither = np.random.default_rng(0).normal(0, 2e-5, song.shape)
    write(folder / "other.flac", song + dither, rate=48_000, title="Tagged")


@case("less noise", "lossless, but has noise")
def lossless_made_from_a_lost_opus_file(folder, song):
    song = lowpassed(song, 19_000)
    fine_aac(folder / "keep.m4a", song)
    lost = write(folder / "lost.opus", soxr.resample(song.T, CD, 48_000).T, rate=48_000)
    write(folder / "other.flac", decoded(lost), rate=48_000, title="Tagged", artist="Too")
    lost.unlink()


@case("real stereo", "mono")
def lossless_mono(folder, song):
    write(folder / "keep.mp3", song)
    write(folder / "other.flac", song.mean(axis=0))


@case("real stereo", "nearly the same")
def mono_in_two_channels(folder, song):
    write(folder / "keep.mp3", song)
    write(folder / "other.flac", [song.mean(axis=0)] * 2)


@case("upmix", "add nothing")
def stereo_in_six_channels(folder, song):
    write(folder / "keep.flac", song)
    write(folder / "other.flac", [*song, song.mean(axis=0), 0 * song[0], *song], title="Tagged")


@case("24 real bits", "16 bits")
def sixteen_bits_of_twenty_four(folder, song):
    write(folder / "keep.flac", song, sample_format="s32")
    write(folder / "other.flac", song, title="Tagged")


@case("the same sound; smaller", "larger")
def sixteen_bits_padded_to_twenty_four(folder, song):
    song = np.rint(song * 2**15) / 2**15
    write(folder / "keep.flac", song)
    write(folder / "other.wav", song, codec="pcm_s24le")


@case("sample rate adds nothing", "sample rate adds nothing")
def upsampled(folder, song):
    song = lowpassed(song, 20_000)
    write(folder / "keep.flac", song)
    write(folder / "other.flac", soxr.resample(song.T, CD, 96_000).T, rate=96_000, sample_format="s32")


@case("not clipped", "clipped")
def clipped(folder, song):
    write(folder / "keep.flac", song)
    write(folder / "other.flac", (song * 1.3 / np.abs(song).max()).clip(-1, 1), title="Tagged")


@case("not clipped", "clipped")
def clipped_hard_in_one_channel(folder, song):
    song[1] /= 3
    write(folder / "keep.flac", song)
    write(folder / "other.flac", (song * 3 / np.abs(song).max()).clip(-1, 1), title="Tagged")


@case("the lossless copy adds nothing", "lossless, but adds nothing")
def lossless_that_clips_the_lossy_ones_peaks(folder, song):
    song = decoded(write(folder / "keep.mp3", (song * 2 / np.abs(song).max()).clip(-1, 1)))
    write(folder / "other.flac", song.clip(-1, 1), title="Tagged")


@case("the same sound; better tags", "fewer tags")
def untagged(folder, song):
    write(folder / "keep.wav", song, title="Song", artist="Someone")
    write(folder / "other.flac", song)


@case("identical audio; better name and place", "stray copy")
def downloaded_again(folder, song):
    shutil.copy(write(folder / "album/keep with a long name.mp3", song), folder / "other (1).mp3")


@case("less noise", "more codec noise")
def transcoded_to_a_less_efficient_codec(folder, song):
    keep = write(folder / "keep.m4a", lowpassed(song, 10_000))
    write(folder / "other.mp3", decoded(keep), title="Tagged")


@case("undamaged", "dropouts")
def dropouts(folder, song):
    write(folder / "keep.mp3", song)
    for second in (2, 5):
        song[:, second * CD : second * CD + 3000] = 0
    write(folder / "other.flac", decoded(folder / "keep.mp3")[:, : song.shape[1]] * (song != 0))


@case("undamaged", "dead channel")
def dead_channel(folder, song):
    write(folder / "keep.flac", song)
    write(folder / "other.flac", [song[0], 0 * song[1]], title="Tagged")


@case("undamaged", "cut short")
def cut_short(folder, song):
    data = write(folder / "keep.flac", song).read_bytes()
    (folder / "other.flac").write_bytes(data[: len(data) * 9 // 10])


@case("undamaged", "damaged frames")
def garbled(folder, song):
    data = bytearray(write(folder / "keep.flac", song).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 200] = random.Random(0).randbytes(200)
    (folder / "other.flac").write_bytes(data)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("best")
    for seed, (name, (make, _, _)) in enumerate(CASES.items()):
        make(folder / "music" / name, music(seed))
    return {group.tracks[0].path.relative_to(folder / "music").parts[0]: group for group in groups(folder)}


@pytest.mark.parametrize("name", CASES)
def test_the_copy_with_more_of_the_sound_leads_for_a_true_reason(found, name):
    group, (_, reason, fault) = found[name], CASES[name]
    assert [each[:4] for each in names(group.tracks)] == ["keep", "othe"]
    assert reason in group.reason and fault in group.copies[0].reason
    assert group.spare == (group.tracks[1].path,)


def test_a_codecs_frames_show_in_its_own_samples_and_not_in_their_source(tmp_path):
    song = np.random.default_rng(0).normal(0, 0.05, (2, 4 * CD)).astype(np.float32)
    coded, source = frames_of(through(tmp_path / "lost.mp3", song), song)
    assert coded.is_own and not source.is_coded


def test_of_two_lossy_files_with_the_same_sound_the_far_smaller_leads():
    measures = Measures(CD, [-60.0] * 88, [0], [0], 24, 0.2, 0, [], [], incomplete=False)
    vorbis, mp3 = Encoded("vorbis", False, 52_000, measures), Encoded("mp3", False, 320_000, measures)
    same = Comparison(
        0, 0, 30, [], [0, 0], [0, 0], 0, 0, residual_db=-110, relative_db=-76, swing_db=3, added_noise=0
    )
    assert advantage(mp3, vorbis, same).side == 1
    assert advantage(mp3, vorbis, same._replace(residual_db=-60, relative_db=-26)) is None


def test_a_lossless_file_that_is_a_little_noisier_than_a_lossy_one_doesnt_lead_it():
    measures = Measures(CD, [-60.0] * 88, [0], [0], 16, 0.5, 0, [], [], incomplete=False)
    mp3, flac = Encoded("mp3", False, 256_000, measures), Encoded("flac", True, 400_000, measures)
    apart = Comparison(0, 0, 30, [], [0, 0], [0, 0], 0, 0, -63, -39, swing_db=3, added_noise=4)
    assert advantage(mp3, flac, apart)[:2] == (0, "less noise")
    assert advantage(mp3, flac, apart._replace(added_noise=0))[:2] == (1, "lossless")


def test_the_peaks_of_a_codecs_noise_dont_make_a_louder_copy_clipped():
    measures = Measures(CD, [-60.0] * 88, [0], [0], 16, 0.5, 0, [], [], incomplete=False)
    noisy, louder = Encoded("flac", True, 400_000, measures), Encoded("flac", True, 450_000, measures)
    apart = Comparison(0, 0, 30, [], [0, 0], [0, 0], 4, 0, -45, -23, swing_db=3, added_noise=-50)
    assert advantage(noisy, louder, apart)[:2] == (1, "less noise")
    assert advantage(noisy, louder, apart._replace(added_noise=0))[:2] == (0, "not clipped")


@pytest.mark.parametrize("swing", [0, 0.6])
def test_only_a_steady_error_shows_that_a_lossless_file_is_a_lossy_one_rounded(swing):
    song = chirps(0, 8, 16_000) / 20
    error = np.random.default_rng(0).uniform(-0.5, 0.5, len(song)) / 2**15
    error *= 1 + swing * np.sin(np.arange(len(song)) / 2000)
    comparison = compare(song, np.float32(song + error), [0], top_hz=7500, lossless=False)
    measures = Measures(16_000, [-60.0] * 32, [0], [0], 16, 0.03, 0, [], [], incomplete=False)
    both = Encoded("mp3", False, 160_000, measures._replace(bits=24)), Encoded("flac", True, 90_000, measures)
    assert (advantage(*both, comparison).merit == "the lossless copy adds nothing") == (swing == 0)


def test_merits_that_run_in_a_circle_leave_the_lead_to_the_file_that_wins_a_tie(tmp_path, monkeypatch):
    beats = {"flac": "pcm", "pcm": "mp3", "mp3": "flac"}

    def in_a_circle(ours, theirs, _):
        return Verdict(COPY, int(beats[ours.codec.split("_")[0]] not in theirs.codec))

    monkeypatch.setattr("byear.search.duplicates.pairs.judge", in_a_circle)
    write(tmp_path / "music/tagged.flac", music(0), title="Song")
    write(tmp_path / "music/larger.wav", music(0) * 0.9)
    write(tmp_path / "music/lossy.mp3", music(0))
    (group,) = groups(tmp_path)
    assert names(group.tracks)[0] == "tagged.flac" and len(group.spare) == 2


def test_nothing_is_spare_for_the_treble_that_clipping_made(tmp_path):
    song = lowpassed(music(0), 6000)
    write(tmp_path / "music/original.flac", song)
    write(tmp_path / "music/loud.mp3", (song * 2 / np.abs(song).max()).clip(-1, 1) * 0.7, title="Tagged")
    (group,) = groups(tmp_path)
    assert names(group.tracks)[0] == "original.flac"


def test_noise_that_hides_a_lossy_past_is_no_merit(tmp_path):
    song = through(tmp_path / "lost.mp3", music(0))
    write(tmp_path / "music/keep.flac", song)
    write(tmp_path / "music/eight bits.flac", np.rint(song * 128) / 128, title="Tagged")
    (group,) = groups(tmp_path)
    assert names(group.tracks)[0] == "keep.flac"


def test_a_garbled_mp3_that_decodes_without_an_error_doesnt_lead_a_noisy_copy(tmp_path):
    song = music(0)
    write(tmp_path / "music/clipped.flac", (song * 3 / np.abs(song).max()).clip(-1, 1))
    data = bytearray(write(tmp_path / "music/garbled.mp3", song).read_bytes())
    with av.open(tmp_path / "music/garbled.mp3") as container:
        at = [packet.pos for packet in container.demux()][150] + 60  # past the frame's headers
    data[at : at + 200] = random.Random(0).randbytes(200)
    (tmp_path / "music/garbled.mp3").write_bytes(data)
    (group,) = groups(tmp_path)
    assert names(group.tracks)[0] == "clipped.flac"


def test_a_damaged_file_with_more_treble_neither_leads_nor_is_spare(tmp_path):
    song = music(0)
    write(tmp_path / "music/dull.flac", lowpassed(song, 8000))
    song[:, 3 * CD : 3 * CD + 2000] = 0
    write(tmp_path / "music/damaged.flac", song)
    (group,) = groups(tmp_path)
    assert names(group.tracks) == ["dull.flac"]
    assert group.near_misses[0].reason == "has a dropout, but has more treble"


def test_of_two_files_that_are_damaged_in_different_places_neither_is_spare(tmp_path):
    for second in (2, 5):
        song = music(0)
        song[:, second * CD : second * CD + 2000] = 0
        write(tmp_path / f"music/{second}.flac", song)
    (group,) = groups(tmp_path)
    assert group.spare == () and len(group.near_misses) == 1


def test_a_preferred_folder_settles_a_tie_but_never_outweighs_the_sound(tmp_path):
    song = music(0)
    shutil.copytree(write(tmp_path / "music/a/song.flac", song).parent, tmp_path / "music/b")
    write(tmp_path / "music/c/song.flac", lowpassed(song, 8000))
    leaders = [groups(tmp_path, prefer=tmp_path / "music" / name)[0].tracks[0].path for name in "abc"]
    assert [path.parent.name for path in leaders] == ["a", "b", "a"]
