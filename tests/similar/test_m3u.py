import os
from pathlib import Path
from urllib.parse import unquote_to_bytes

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byear.media.m3u import m3u8
from byear.results import Track

ROOT = Path("/music").resolve()


def track(name, title="Title", artist="Artist"):
    return Track(1, ROOT / name, title, artist, "", "", 61.6, 1, "mp3", 128_000, 44100, 2, False, 1)


def test_a_playlist_has_a_header_and_two_lines_a_track():
    written = m3u8([track("Björk/Jóga.mp3", "Jóga", "Björk"), track("b.mp3", artist="")], root=ROOT)
    assert written.decode() == "#EXTM3U\n#EXTINF:62,Björk - Jóga\nBjörk/Jóga.mp3\n#EXTINF:62,Title\nb.mp3\n"


def test_paths_are_absolute_without_a_root_and_may_climb_out_of_one():
    assert m3u8([track("a.mp3")]).decode().splitlines()[2] == str(ROOT / "a.mp3")
    assert m3u8([track("a.mp3")], root=ROOT / "lists").endswith(b"\n../a.mp3\n")


@pytest.mark.parametrize("name", ["#1 Hits/a.mp3", " a.mp3", "http:a.mp3"])
def test_a_name_is_not_taken_for_a_comment_padding_or_a_url(name):
    assert m3u8([track(name)], root=ROOT).decode().splitlines()[2] == f"./{name}"


@pytest.mark.parametrize(
    "name", ["a\nb.mp3", "a\rb.mp3", "a\u2028b.mp3", "caf\udce9.mp3", "a.mp3 ", "#EXT-X-.mp3"]
)
def test_a_name_that_no_line_can_hold_becomes_a_url(name):
    _, _, line = m3u8([track(name)], root=ROOT).decode().splitlines()
    assert unquote_to_bytes(line.removeprefix("file://")) == os.fsencode(ROOT / name)


@given(
    st.lists(
        st.sampled_from(["\n", "\r", "\x0b", "\x85", "\u2029", "\ud800", "#EXTINF", "#", "EXT", "é"])
    ).map("".join)
)
def test_no_tag_adds_a_line_or_a_directive(text):
    written = m3u8([track("a.mp3", text, text)], root=ROOT).decode()
    assert written.splitlines()[2:] == ["a.mp3"]
    assert written.count("#EXT") == 2
