import io
import wave

import numpy as np
import pytest
from PIL import Image
from web.sounds import encode

from byear.demo.arrange import melody
from byear.demo.tunes import TUNES
from byear.media import playback
from byear.media.thumbnail import thumbnail

RATE = 22050
SECONDS = np.arange(6 * RATE) / RATE
STEREO = 0.5 * np.sin(2 * np.pi * np.stack([200 * SECONDS + 100 * SECONDS**2, 1000 * SECONDS]))


def read(sound, start=0, stop=None):
    return b"".join(sound.read(start, sound.size if stop is None else stop))


def converted(tmp_path, container, codec, seconds=6):
    path = tmp_path / "sound"
    path.write_bytes(encode(STEREO, sample_rate=RATE, container=container, codec=codec))
    return playback.decoded(path, seconds=seconds)


@pytest.mark.parametrize(("container", "codec"), [("aiff", "pcm_s16be"), ("ipod", "alac"), ("flac", "flac")])
def test_a_lossless_file_comes_out_sample_for_sample_from_any_byte(tmp_path, container, codec):
    sound = converted(tmp_path, container, codec)
    whole = read(sound)
    with wave.open(io.BytesIO(whole)) as file:
        assert file.getparams()[:4] == (2, 2, RATE, 6 * RATE)
        samples = np.frombuffer(file.readframes(6 * RATE), "<i2").reshape(-1, 2).T
    np.testing.assert_allclose(samples / 32768, STEREO, atol=1e-4)
    for start, stop in [(0, 2), (10, 50), (45, 46), (300_001, 450_003), (sound.size - 7, sound.size)]:
        assert read(sound, start, stop) == whole[start:stop]


def test_wma_plays_from_the_second_that_is_asked_for(tmp_path):
    start = 44 + 4 * 4 * RATE
    left = np.frombuffer(read(converted(tmp_path, "asf", "wmav2"), start, start + 4 * RATE // 10), "<i2")[::2]
    assert 10 * np.abs(np.fft.rfft(left)).argmax() == pytest.approx(200 + 200 * 4.05, abs=30)


def test_a_file_that_ends_early_is_filled_with_silence(tmp_path):
    sound = converted(tmp_path, "aiff", "pcm_s16be", seconds=9)
    assert len(read(sound)) == 44 + 4 * 9 * RATE
    assert read(sound, 44 + 4 * 8 * RATE) == bytes(4 * RATE)


def test_ranges_of_a_synthesised_file_add_up_to_the_whole():
    sound = playback.synthesised(melody(TUNES["happy-birthday"]))
    assert read(sound, 0, 333_333) + read(sound, 333_333) == read(sound)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "BMP"])
def test_a_cover_shrinks_to_a_jpeg_of_the_same_shape_and_colour(kind):
    file = io.BytesIO()
    Image.new("RGB", (600, 300), (200, 40, 90)).save(file, kind)
    small = Image.open(io.BytesIO(thumbnail(file.getvalue(), size=100)))
    assert (small.format, small.size) == ("JPEG", (100, 50))
    assert small.getpixel((50, 25)) == pytest.approx((200, 40, 90), abs=8)


@pytest.mark.parametrize(
    "picture", [b"<svg xmlns='http://www.w3.org/2000/svg'/>", b"\x89PNG\r\n\x1a\n" + bytes(99)]
)
def test_what_is_no_plain_picture_gives_no_cover(picture):
    assert thumbnail(picture, size=100) is None


def test_a_picture_of_too_many_pixels_is_not_decoded():
    file = io.BytesIO()
    Image.new("1", (8000, 8000)).save(file, "PNG")
    assert thumbnail(file.getvalue(), size=100) is None
