"""The library, a track's page, duplicates and the map, and keeping one's place in them."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from mutagen.flac import FLAC
from playwright.sync_api import expect
from web.browsing import RATE, button, heard, played, player, press, rows, titles, until

from byear import Library
from byear.demo.files import SAMPLE_RATE, write_audio
from byear.media.audio import load

SONGS = 130  # more than the page fetches at once
LYRICS = "[00:01.00]Hush, little one\n[00:12.50]The moon is on the water\n"


def scroll_to(page, pixels):
    page.get_by_role("main").evaluate("(main, pixels) => main.scrollTo(0, pixels)", pixels)


@pytest.fixture(scope="module")
def long_list(serve_for_long, tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    write_audio(folder / "seed.flac", played("saints", "band", 0, 3), sample_rate=RATE)
    (folder / "music").mkdir()
    for number in range(SONGS):
        shutil.copy(folder / "seed.flac", folder / "music" / f"song {number:03}.flac")
    with Library(folder / "library") as library:
        library.add(folder / "music", only="identify", workers=1)
        server = serve_for_long(library)
        yield server.links[0]
        server.stop()
        server.thread.join()


def test_covers_wait_while_a_list_flies_by_and_are_fetched_where_it_stops(visit, long_list):
    page = visit(long_list + "#/library")
    expect(button(page, "Play song 000")).to_be_visible()
    # Each scroll is a long one, however slow this machine's frames. They are announced by hand, and the
    # page drawn in between, with no turn for the timer that ends a flight.
    asked_in_flight = page.get_by_role("main").evaluate("""async (main) => {
        for (const [top, timeStamp] of [[2000, 1e9], [4000, 1e9 + 16]]) {
            main.scrollTop = top;
            main.dispatchEvent(Object.defineProperty(new Event("scroll"), "timeStamp", {value: timeStamp}));
        }
        for (let turn = 0; turn < 10; turn++) await null;
        return [...main.querySelectorAll(".row img")].map((picture) => picture.hasAttribute("src"));
    }""")
    assert set(asked_in_flight) == {False}
    expect(button(page, "Play song 065").locator("img")).to_have_attribute("src", re.compile("/cover$"))
    expect(page.locator(".row img:not([src])")).to_have_count(0)


def test_words_and_the_scroll_position_outlast_a_reload_back_and_sharing(visit, long_list):
    page = visit(long_list + "#/library")
    page.get_by_role("searchbox").fill("song")
    expect(button(page, "Play song 000")).to_be_visible()
    scroll_to(page, 7000)
    expect(page).to_have_url(re.compile("q=song&scroll=7000"))
    assert rows(page, "Tracks").count() < 30, "rows out of sight are drawn"
    page.reload()
    expect(button(page, "Play song 110")).to_be_in_viewport()
    page.get_by_role("link", name="Playlist").click()
    expect(page.get_by_role("heading", name="Playlist")).to_be_visible()
    page.go_back()
    for window in (page, visit(page.url)):
        expect(button(window, "Play song 110")).to_be_in_viewport()
        expect(window.get_by_role("searchbox")).to_have_value("song")


def test_playing_the_library_goes_on_past_the_rows_that_were_fetched(visit, long_list):
    page = visit(long_list + "#/library")
    press(page, "Play song 000")
    until(page, "(audio) => !audio.paused")
    press(player(page), "Pause")
    page.evaluate("""async () => {
        const next = document.querySelector("[aria-label=Next]");
        for (; !next.disabled; await new Promise(requestAnimationFrame)) next.click();
    }""")
    expect(player(page)).to_contain_text(f"song {SONGS - 1}")


def test_albums_and_artists_lead_to_their_tracks_and_filters_narrow_them(visit, link, ids, library):
    lullaby = library.track(ids["lullaby"])
    page = visit(link + "#/artists")
    page.get_by_role("link", name=lullaby.artist).click()
    page.get_by_role("list", name="Albums").get_by_role("link", name=lullaby.album).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(lullaby.album)
    expect(titles(page, "Tracks")).to_have_text(["Auld Lang Syne", "Lullaby", "Ode to Joy"])

    page.goto(link + "#/library")
    press(page, "Filters")
    page.get_by_label("Genre").select_option("Piano")
    expect(rows(page, "Tracks")).to_have_count(3)
    page.get_by_label("Tempo").fill("fast")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("such as 128 or 120-130")
    page.get_by_label("Tempo").fill(f"{lullaby.bpm:.0f}")
    page.keyboard.press("Enter")
    expect(titles(page, "Tracks")).to_have_text(["Lullaby"])


def test_each_of_a_tracks_artists_is_a_link_to_that_artist(visit, own):
    duet = FLAC(own.files["lullaby"])
    duet["artist"] = duet["albumartist"] = ["Ann", "Bo"]
    duet.save()
    own.library.add(workers=1)
    track = own.library.track(own.ids["lullaby"])
    for start in (f"track/{track.id}", f"album?id={track.album_id}"):
        page = visit(f"{own.link}#/{start}")
        page.get_by_role("link", name="Bo", exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Bo")
    press(page, "More about Lullaby")
    page.get_by_role("link", name="Go to the artist Ann").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Ann")


def test_a_tracks_page_has_its_facts_and_copies_and_no_copy_among_the_music_like_it(
    visit, link, ids, library
):
    track = library.track(ids["oh-susanna"])
    page = visit(f"{link}#/track/{track.id}")
    expect(page.get_by_role("link", name=f"{track.bpm:.0f} bpm")).to_be_visible()
    expect(page.get_by_role("link", name=track.musical_key)).to_be_visible()
    expect(titles(page, "Copies of")).to_have_text([track.title, "track07"])
    expect(rows(page, "Similar tracks").first).to_contain_text(track.artist)
    assert "track07" not in titles(page, "Similar tracks").all_inner_texts()


def test_lyrics_find_a_song_and_play_it_from_that_line_and_a_cue_track_plays_as_itself(visit, own):
    own.files["lullaby"].with_suffix(".lrc").write_text(LYRICS)
    sheet = ['FILE "Greensleeves.flac" WAVE', "TRACK 01 AUDIO", "INDEX 01 00:00:00", "TRACK 02 AUDIO"]
    sheet += ['TITLE "Second verse"', "INDEX 01 00:20:00"]
    own.files["greensleeves"].with_suffix(".cue").write_text("\n".join(sheet))
    own.library.add(only="identify", workers=1)
    page = visit(own.link + "#/lyrics")
    page.get_by_role("searchbox").fill("moon is in the water")
    expect(rows(page, "Songs with those words")).to_contain_text(["The moon is on the water"])
    press(page, "Play Lullaby")
    assert heard(page, own.ids["lullaby"])[1] == pytest.approx(12.5, abs=0.3)

    verse = own.library.find("Second verse")
    page.goto(f"{own.link}#/track/{verse.id}")
    press(page.get_by_role("main"), "Play$")
    assert heard(page, verse.id) == ("wav", pytest.approx(0, abs=0.1))
    assert until(page, "(audio) => audio.duration") == pytest.approx(verse.seconds, abs=0.1)


def test_duplicates_say_why_switch_at_the_same_moment_and_export_the_spare_paths(visit, link, ids, music):
    page = visit(link + "#/duplicates")
    expect(rows(page, "Copies of")).to_contain_text(["Best", "Spare"])
    expect(rows(page, "Copies of").locator("p")).to_have_count(2)
    press(page, "Play Oh")
    heard(page, ids["oh-susanna"])
    player(page).get_by_role("slider").fill("20")
    press(page, "Pause Oh")
    second = until(page, "(audio) => audio.paused && !audio.seeking && audio.currentTime")
    press(page, "Play track07")  # which lacks the first half second
    assert heard(page, ids["copy"]) == ("wav", pytest.approx(second - 0.5, abs=0.2))

    press(page, "Export spare paths")
    with page.expect_download() as download:
        press(page, "One a line")
    assert Path(download.value.path()).read_text(encoding="utf-8") == f"{music['copy']}\n"


def test_a_near_miss_plays_where_it_differs_and_twins_are_told_apart(visit, own):
    sound = load(own.files["lullaby"], sample_rate=SAMPLE_RATE, max_seconds=600)
    sound[20 * SAMPLE_RATE : 21 * SAMPLE_RATE] = 0.3 * np.sin(0.3 * np.arange(SAMPLE_RATE))
    original = own.library.track(own.ids["lullaby"])
    tags = {"title": original.title, "artist": original.artist, "album": original.album}
    write_audio(own.folder / "Edits" / "bleeped.flac", sound, sample_rate=SAMPLE_RATE, tags=tags)
    own.library.add(only="identify", workers=1)
    page = visit(own.link + "#/duplicates")
    miss = rows(page, "Copies of Lullaby").filter(has_text="Near miss")
    expect(miss).to_contain_text("Differs at 0:20")
    press(miss, "This one")
    until(page, "(audio) => audio.played.length && Math.abs(audio.played.start(0) - 18) < 1.5")

    page.goto(own.link + "#/library?q=lullaby")
    expect(rows(page, "Tracks")).to_contain_text(["Edits/bleeped.flac", "/Lullaby.flac"])


def test_a_chooser_tells_why_midi_cannot_be_chosen_and_back_closes_it(page):
    page.get_by_role("link", name="Playlist").click()
    press(page.get_by_role("group", name="Start from"), "Choose")
    twinkle = button(page.get_by_role("dialog"), "Twinkle")
    expect(twinkle).to_be_disabled()
    expect(twinkle).to_contain_text("no sound to compare")
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()


@pytest.mark.parametrize(("path", "said"), [("similar/abc", "No such page"), ("track/999", "no track 999")])
def test_a_wrong_address_gets_a_plain_answer(visit, link, path, said):
    expect(visit(f"{link}#/{path}").get_by_role("main")).to_contain_text(said)


def test_the_map_keeps_its_zoom_and_leaves_the_browser_its_keys_and_right_click(visit, link):
    page = visit(link + "#/library")

    def with_a_genre_called_other(route):
        answer = route.fetch().json()
        answer["points"][0]["track"]["genre"] = "Other"
        route.fulfill(json=answer)

    page.route("**/api/map*", with_a_genre_called_other)
    page.get_by_role("link", name="Map").click()
    expect(rows(page, "Legend").filter(has_text="Other")).to_have_count(1)
    canvas = page.get_by_role("application", name="Map of")
    swallowed = (
        "(canvas, keys) => !canvas.dispatchEvent(new KeyboardEvent('keydown', {...keys, cancelable: true}))"
    )
    assert not canvas.evaluate(swallowed, {"key": "ArrowLeft", "altKey": True})
    assert not canvas.evaluate(swallowed, {"key": "-", "ctrlKey": True})
    assert canvas.evaluate(swallowed, {"key": "+"})
    expect(page).to_have_url(re.compile(r"zoom=1\.5"))
    page.reload()
    canvas.press("+")
    expect(page).to_have_url(re.compile(r"zoom=2\.25"))

    press(page, "Show all")
    dot = canvas.evaluate("""async (canvas) => {
        for (const _ of "12") await new Promise(requestAnimationFrame);
        const {data, width} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const pixel = data.findIndex((value, i) => i % 4 === 3 && value) >> 2;
        return {x: pixel % width, y: Math.floor(pixel / width)};
    }""")
    canvas.click(position=dot, button="right")
    expect(player(page)).to_have_count(0)
    canvas.click(position=dot)
    expect(player(page)).to_be_visible()


def test_it_can_be_installed(page):
    expect(button(page, "Listen")).to_be_visible()
    errors = page.context.new_cdp_session(page).send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert [error["errorId"] for error in errors if error["errorId"] != "in-incognito"] == []
