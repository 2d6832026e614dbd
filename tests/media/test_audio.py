import io

import av
import numpy as np
import pytest
from scipy.signal import correlate
from sounds import RATE, chirps, encode

from byear import QueryError, UnreadableError
from byear.media.audio import load
from byear.media.container import describe
from byear.media.cover import cover


def heard(source):
    return load(source, sample_rate=RATE, max_seconds=60)


def likeness(samples, original):
    """The correlation of two signals at their best lag."""
    return np.abs(correlate(samples, original)).max() / np.linalg.norm(samples) / np.linalg.norm(original)


@pytest.mark.parametrize(
    ("name", "rate", "channels", "options"),
    [
        ("a.mp3", 44100, 2, {}),
        ("SONG.MP3", 22050, 1, {}),
        ("a.flac", 192000, 2, {}),
        ("a.ogg", 44100, 2, {"codec": "vorbis"}),
        ("a.opus", 48000, 2, {"codec": "libopus"}),
        ("a.m4a", 44100, 2, {"codec": "aac"}),
        ("alac.m4a", 44100, 2, {"codec": "alac"}),
        ("aac-named.wav", 44100, 2, {"codec": "aac", "container": "adts"}),
        ("a.wma", 44100, 2, {"codec": "wmav2"}),
        ("a.aiff", 44100, 2, {}),
        ("8-bit.wav", 8000, 1, {"codec": "pcm_u8"}),
        ("24-bit.wav", 96000, 2, {"codec": "pcm_s24le"}),
        ("float.wav", 48000, 1, {"codec": "pcm_f32le"}),
        ("5.1.flac", 48000, 6, {}),
        ("7.1.m4a", 48000, 8, {"codec": "alac", "layout": "7.1(wide)"}),
        ("a.webm", 48000, 1, {"codec": "libopus"}),
    ],
)
def test_each_format_gives_the_sound_that_was_put_in(tmp_path, name, rate, channels, options):
    path = encode(tmp_path / name, np.tile(chirps(0, 2, rate), (channels, 1)), rate=rate, **options)
    assert likeness(heard(path), chirps(0, 2)) > 0.85
    assert describe(path, max_seconds=60).seconds == pytest.approx(2, abs=0.15)


def test_a_videos_sound_is_read_past_its_picture(tmp_path):
    with av.open(tmp_path / "clip.mp4", "w") as output:
        video = output.add_stream("mpeg4", rate=1, width=16, height=16)
        audio = output.add_stream("aac", rate=RATE, layout="mono")
        output.mux([*video.encode(av.VideoFrame(16, 16, "yuv420p")), *video.encode(None)])
        frame = av.AudioFrame.from_ndarray(chirps(0)[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = RATE, 0
        output.mux([*audio.encode(frame), *audio.encode(None)])
    assert likeness(heard(tmp_path / "clip.mp4"), chirps(0)) > 0.9


def test_channels_in_opposite_phase_dont_cancel(tmp_path):
    path = encode(tmp_path / "a.flac", np.stack([chirps(0), -chirps(0)]))
    np.testing.assert_allclose(heard(path), chirps(0), atol=1e-3)


def test_a_change_of_rate_and_channels_midway_keeps_both_halves_in_tune(tmp_path):
    first = encode(tmp_path / "1.mp3", np.tile(chirps(0, 2, 44100), (2, 1)), rate=44100)
    second = encode(tmp_path / "2.mp3", chirps(1, 3, 22050), rate=22050)
    samples = heard(io.BytesIO(first.read_bytes() + second.read_bytes()))
    assert likeness(samples[: 2 * RATE], chirps(0, 2)) > 0.9
    assert likeness(samples[2 * RATE :], chirps(1, 3)) > 0.9


@pytest.mark.parametrize("name", ["a.mp3", "a.flac", "a.opus", "a.adts", "a.wav"])
def test_damage_in_the_middle_and_a_cut_off_end_lose_only_themselves(tmp_path, name):
    data = bytearray(encode(tmp_path / name, chirps(0, 20)).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 1000] = np.random.default_rng(0).bytes(1000)
    samples = heard(io.BytesIO(data[: len(data) * 9 // 10]))
    assert 15 < len(samples) / RATE < 18.5
    assert likeness(samples[-3 * RATE :], chirps(0, 20)) > 0.3  # 3 s of 20 can reach 0.39


@pytest.mark.parametrize("name", ["a.mp3", "a.flac", "a.opus", "a.m4a", "a.mka", "a.wma", "a.adts"])
@pytest.mark.parametrize("noise", [False, True])
def test_damage_doesnt_move_what_comes_after_it(tmp_path, name, noise):
    options = {"container": "matroska", "codec": "flac"} if name == "a.mka" else {}
    path = encode(tmp_path / name, chirps(0, 20), **options)
    data, clean = bytearray(path.read_bytes()), heard(path)
    start, size = len(data) // 3, len(data) // 10
    data[start : start + size] = np.random.default_rng(0).bytes(size) if noise else bytes(size)
    damaged = heard(io.BytesIO(data))
    late = correlate(damaged, clean[15 * RATE : 17 * RATE], "valid").argmax() / RATE
    assert late == pytest.approx(15, abs=0.25)  # 2 s were lost


def test_every_link_of_a_chained_ogg_is_heard_and_enters_the_key(tmp_path):
    def link(seed, rate, codec):
        samples = np.tile(chirps(seed, 2, rate), (2, 1))
        return encode(tmp_path / "a.ogg", samples, rate=rate, codec=codec).read_bytes()

    jingle = link(0, 48000, "vorbis")
    chain = jingle + link(1, 44100, "vorbis") + link(2, 48000, "libopus") + jingle[:70]
    samples = heard(io.BytesIO(chain))
    for seed in range(3):
        assert likeness(samples[2 * seed * RATE :][: 2 * RATE], chirps(seed, 2)) > 0.8
    described = [describe(io.BytesIO(data), max_seconds=60) for data in (chain, jingle)]
    assert described[0].seconds == pytest.approx(6, abs=0.2)
    assert described[0].key != described[1].key


def test_a_wma_with_a_damaged_header_is_called_damaged(tmp_path):
    data = encode(tmp_path / "a.wma", chirps(0), codec="wmav2").read_bytes()
    at = data.index(bytes.fromhex("3626b2758e66cf11a6d900aa0062ce6c"))  # the data object
    (tmp_path / "a.wma").write_bytes(data[:at] + "the rest of an old tag".encode("utf-16-le") * 8 + data[at:])
    with pytest.raises(UnreadableError, match="damaged"):
        describe(tmp_path / "a.wma", max_seconds=60)


def test_nan_and_infinity_in_a_float_file_become_silence(tmp_path):
    samples = chirps(0)
    samples[[100, 20_000]] = np.nan, np.inf
    decoded = heard(encode(tmp_path / "a.wav", samples, codec="pcm_f32le"))
    np.testing.assert_array_equal(decoded, np.nan_to_num(samples, posinf=0))


def test_the_length_of_an_mp3_doesnt_come_from_its_header(tmp_path):
    data = encode(tmp_path / "a.mp3", chirps(0, 10)).read_bytes()
    assert describe(io.BytesIO(data[: len(data) // 2]), max_seconds=60).seconds == pytest.approx(5, abs=0.2)


def test_an_ogg_file_with_its_headers_twice_is_read(tmp_path):
    path = encode(tmp_path / "a.ogg", np.tile(chirps(0, 2, 44100), (2, 1)), rate=44100, codec="vorbis")
    first, comments, *rest = (b"OggS" + page for page in path.read_bytes().split(b"OggS")[1:])
    again, crc = bytearray(first[:5] + b"\0" + first[6:22] + bytes(4) + first[26:]), 0
    for byte in again:
        crc ^= byte << 24
        for _ in range(8):
            crc = (crc << 1 ^ (0x04C11DB7 if crc >> 31 else 0)) & 0xFFFFFFFF
    again[22:26] = crc.to_bytes(4, "little")
    twice = b"".join([first, comments, again, comments, *rest])
    with pytest.raises(av.FFmpegError):
        av.open(io.BytesIO(twice))
    np.testing.assert_array_equal(heard(io.BytesIO(twice)), heard(path))


@pytest.mark.parametrize("name", ["a.mp3", "a.flac", "a.opus", "a.m4a", "a.wav", "a.wma"])
def test_tags_are_read_and_dont_enter_the_key(tmp_path, name):
    def described(seed, **tags):
        return describe(encode(tmp_path / name, chirps(seed), **tags), max_seconds=60)

    plain, tagged = described(0), described(0, title="月亮", artist="Björk")
    assert tagged.tags == {"title": ("月亮",), "artist": ("Björk",)}
    assert tagged.key == plain.key != described(1).key


def test_an_id3v1_tag_is_latin_1_and_doesnt_enter_the_key(tmp_path):
    data = encode(tmp_path / "a.mp3", chirps(0)).read_bytes()
    bare = data[data.index(b"\xff\xf3") :]
    tag = b"TAG" + "Jóga".encode("latin-1").ljust(30, b"\0") + "Björk".encode("latin-1").ljust(95, b"\0")
    tagged = describe(io.BytesIO(bare + tag), max_seconds=60)
    assert (tagged.tags["title"], tagged.tags["artist"]) == (("Jóga",), ("Björk",))
    assert tagged.key == describe(io.BytesIO(bare), max_seconds=60).key


@pytest.mark.parametrize(
    "script",
    ["ffconcat version 1.0\nfile {}\n", "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n"],
)
def test_a_playlist_cant_make_the_decoder_open_another_file(tmp_path, monkeypatch, script):
    encode(tmp_path / "secret.mp3", chirps(0))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "list.m3u8").write_text(script.format("secret.mp3"))
    with av.open("list.m3u8") as unguarded:
        assert next(unguarded.decode(audio=0)).samples
    with pytest.raises(UnreadableError):
        heard(tmp_path / "list.m3u8")


def test_a_query_over_the_limit_is_refused(tmp_path):
    with pytest.raises(QueryError, match="limit of 3 s"):
        load(encode(tmp_path / "a.flac", chirps(0)), sample_rate=RATE, max_seconds=3)


def test_a_cover_is_the_files_own_picture_or_else_its_folders(music, tmp_path):
    assert cover(next(path for path in music.values() if path.suffix == ".flac"))[:2] in (
        b"\x89P",
        b"\xff\xd8",
    )
    path = encode(tmp_path / "a.mp3", chirps(0))
    assert cover(path) is None
    (tmp_path / "Folder.JPG").write_bytes(b"picture")
    assert cover(path) == b"picture"


def test_a_vbr_mp3_with_no_header_has_its_true_length():
    def frames(seconds, bit_rate):
        with av.open(file := io.BytesIO(), "w", "mp3", {"write_xing": "0", "id3v2_version": "0"}) as output:
            stream = output.add_stream("mp3", rate=RATE, layout="mono", bit_rate=bit_rate)
            frame = av.AudioFrame.from_ndarray(chirps(0, seconds)[None], format="flt", layout="mono")
            frame.sample_rate = RATE
            output.mux([*stream.encode(frame), *stream.encode(None)])
        return file.getvalue()

    data = frames(10, 16_000) + frames(10, 160_000)
    assert describe(io.BytesIO(data), max_seconds=60).seconds == pytest.approx(20, abs=0.4)
    assert len(heard(io.BytesIO(data))) / RATE == pytest.approx(20, abs=0.4)
