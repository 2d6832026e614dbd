"""The page in a real Chromium, whose microphone is a WAV file."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from web.sounds import encode

from byear import Library
from byear.demo.arrange import STYLES, melody, recording
from byear.demo.files import write_audio
from byear.demo.queries import simulated_hum, simulated_room
from byear.demo.tunes import TUNES

RATE = 16000
PATIENCE_MS = 60_000
MARKUP = '<img src=x onerror="alert(1)"> & <b>bold</b>'

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    """The file that Chromium plays each time the page opens the microphone."""
    return tmp_path_factory.mktemp("microphone") / "heard.wav"


@pytest.fixture(scope="module")
def browser(microphone):
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the page's tests need Chromium on the PATH")
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}%noloop"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*flags, "--disable-gpu"])


@pytest.fixture
def page(browser, link):
    """The first view. A test fails if a script does, or if the page reaches for anything but loopback."""
    context = browser.new_context(
        permissions=["microphone"], reduced_motion="reduce", viewport={"width": 900, "height": 700}
    )
    context.set_default_timeout(PATIENCE_MS)
    page, trouble = context.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: "Content Security" in message.text and trouble.append(message.text))
    page.on("request", lambda request: "://127.0.0.1:" in request.url or trouble.append(request.url))
    page.goto(link)
    yield page
    context.close()
    assert not trouble


def press(page, name):
    page.get_by_role("button", name=re.compile(f"^{name}")).first.click()


def heard(page):
    """Waits for the sound to move on. Gives its address, and the second at which it began."""
    script = """audio => new Promise(resolve => {
        const moved = () => audio.played.length && audio.currentTime > audio.played.start(0) + 0.2;
        audio.ontimeupdate = () => moved() && resolve([audio.currentSrc, audio.played.start(0)]);
        setTimeout(() => resolve(["nothing was played", 0]), 30000);
    })"""
    return page.locator("audio").evaluate(script)


def test_hum_see_the_song_first_and_play_it_from_the_match(page, microphone, ids):
    tune = TUNES["amazing-grace"]
    start = float(melody(tune)["start_seconds"][17])
    hum = np.pad(simulated_hum(tune, sample_rate=RATE, start_seconds=start), (0, 25 * RATE))
    buzz = 0.005 * np.sin(2 * np.pi * 100 * np.arange(len(hum)) / RATE)
    write_audio(microphone, hum + buzz, sample_rate=RATE)
    answers = []
    page.on("response", lambda answer: answer.url.endswith("/hum") and answers.append(answer))
    page.evaluate("""() => {
        const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        navigator.mediaDevices.getUserMedia = async (wanted) => {
            const stream = await open(wanted);
            window.track = stream.getAudioTracks()[0];
            window.settings = track.getSettings();
            return stream;
        };
    }""")
    press(page, "Hum it")
    expect(page.get_by_role("img", name="Your pitch, live")).to_be_visible()

    best = page.get_by_role("article", name="Best match")
    expect(best.get_by_role("heading")).to_have_text("Amazing Grace")
    expect(best).to_contain_text("The Sine Quartet")
    contour = answers[-1].json()["contour"]
    assert len(contour["pitch"]) * contour["hop_seconds"] < 15, "it went on listening to the buzz"
    expect(best.get_by_role("img", name="Your hum drawn over")).to_be_visible()
    expect(best.locator(".cover img")).to_have_js_property("naturalWidth", 256)
    settings, state = page.evaluate("() => [settings, track.readyState]")
    assert [settings[name] for name in ("noiseSuppression", "echoCancellation", "autoGainControl")] == [
        False
    ] * 3
    assert state == "ended"

    page.keyboard.press("Enter")
    source, began = heard(page)
    assert f"/tracks/{ids['amazing-grace']}/audio" in source
    assert began == pytest.approx(start, abs=2)


def test_results_follow_while_you_hum_and_a_midi_file_is_played(page, microphone, ids):
    write_audio(microphone, simulated_hum(TUNES["twinkle"], sample_rate=RATE, seconds=26), sample_rate=RATE)
    press(page, "Hum it")
    expect(page.get_by_role("list", name="So far").get_by_role("listitem").first).to_contain_text("Twinkle")
    press(page, "Play Twinkle")
    assert f"/tracks/{ids['twinkle']}/wav" in heard(page)[0]
    expect(page.get_by_role("article", name="Best match")).to_contain_text("Twinkle")


def test_identify_what_is_playing_and_play_on_from_there(page, microphone, ids):
    clip = recording(TUNES["lullaby"], STYLES["piano"], sample_rate=RATE)[20 * RATE : 35 * RATE]
    write_audio(microphone, simulated_room(clip, sample_rate=RATE), sample_rate=RATE)
    press(page, "Identify")
    expect(page.get_by_role("article", name="Best match").get_by_role("heading")).to_have_text("Lullaby")
    press(page, "Play from")
    source, began = heard(page)
    assert f"/tracks/{ids['lullaby']}/audio" in source
    assert began == pytest.approx(20, abs=1.5)


def test_search_by_text_then_more_like_this_then_a_playlist_to_play_and_download(page, music, ids):
    expect(page.get_by_role("button", name="Hum it")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("greensl")
    expect(page.get_by_role("list", name="Tracks").get_by_role("listitem")).to_have_count(1)
    page.get_by_role("link", name="More like Greensleeves").click()
    alike = page.get_by_role("list", name="Similar tracks").get_by_role("listitem")
    for rank in (0, 1):
        expect(alike.nth(rank)).to_contain_text("The Sine Quartet")

    press(page, "Make a playlist")
    page.get_by_role("group", name="End at").get_by_role("button").click()
    page.get_by_role("dialog").get_by_role("button", name="Jingle Bells").click()
    rows = page.get_by_role("list", name="Playlist").get_by_role("listitem")
    expect(rows.last).to_contain_text("Jingle Bells")
    dropped = rows.nth(1).locator("strong").inner_text()
    rows.nth(1).get_by_role("button", name="Remove").click()
    with page.expect_download() as download:
        press(page, "Download")
    lines = Path(download.value.path()).read_text(encoding="utf-8").splitlines()
    assert (lines[0], lines[2], lines[-1]) == (
        "#EXTM3U",
        str(music["greensleeves"]),
        str(music["jingle-bells"]),
    )
    assert len(lines) == 1 + 2 * rows.count()
    assert dropped not in "".join(lines)

    press(page, "Play$")
    assert f"/tracks/{ids['greensleeves']}/" in heard(page)[0]
    press(page, "Next")
    expect(page.get_by_role("region", name="Player")).to_contain_text(
        rows.nth(1).locator("strong").inner_text()
    )


def test_a_dropped_file_is_searched_with_and_a_bad_one_explained(page, tmp_path):
    expect(page.get_by_role("button", name="Hum it")).to_be_visible()
    page.evaluate("""() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["no music"], "notes.txt"));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }""")
    press(page, "Find this tune")
    expect(page.get_by_role("main").get_by_role("alert")).to_contain_text("isn't audio")

    press(page, "New search")
    write_audio(
        tmp_path / "hum.mp3", simulated_hum(TUNES["greensleeves"], sample_rate=RATE), sample_rate=RATE
    )
    page.locator("input[type=file]").set_input_files(tmp_path / "hum.mp3")
    press(page, "Find this tune")
    expect(page.get_by_role("article", name="Best match")).to_contain_text("Greensleeves")


def test_a_blocked_microphone_is_explained(page):
    page.context.clear_permissions()
    page.context.grant_permissions([])
    press(page, "Hum it")
    expect(page.get_by_role("main").get_by_role("alert")).to_contain_text("blocked the microphone")


def test_duplicates_are_listed_and_the_map_works_by_keyboard(page):
    page.get_by_role("link", name="Duplicates").click()
    expect(page.get_by_role("list", name="Copies of").get_by_role("listitem")).to_contain_text(
        ["Best", "track07"]
    )
    page.get_by_role("link", name="Map").click()
    canvas = page.get_by_role("application", name="Map of")
    for key in ("+", "ArrowLeft", "Enter"):
        canvas.press(key)
    chosen = page.get_by_role("region", name="Player").locator("strong").inner_text()
    expect(page.get_by_role("status").filter(has_text=chosen)).to_be_attached()
    assert "/audio" in heard(page)[0]


def test_an_empty_library_fills_without_a_reload_with_tags_as_text_and_any_format_audible(
    page, serve, tmp_path
):
    noise = np.random.default_rng(0).normal(0, 0.1, 5 * RATE)
    write_audio(
        tmp_path / "music" / "a.flac", noise, sample_rate=RATE, tags={"title": MARKUP, "artist": MARKUP}
    )
    (tmp_path / "music" / "old.wma").write_bytes(
        encode(noise[None], sample_rate=RATE, container="asf", codec="wmav2")
    )
    with Library(tmp_path / "library") as served, Library(tmp_path / "library") as adding:
        page.goto(serve(served).links[0] + "#/library")
        expect(page.get_by_role("main")).to_contain_text("byear add ~/Music")
        adding.add(tmp_path / "music", only="identify", workers=1)
        expect(page.get_by_role("list", name="Tracks").locator("strong")).to_have_text([MARKUP, "old"])
        press(page, "Play old")
        assert "/wav" in heard(page)[0]
        page.close()
