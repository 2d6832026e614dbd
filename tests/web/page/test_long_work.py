"""Views whose answer takes minutes, or has thousands of rows."""

import threading

import pytest
from playwright.sync_api import expect
from web.browsing import button, press, rows, titles

from byear import Library
from byear.search.versions import Song


@pytest.fixture
def release():
    yield (event := threading.Event())
    event.set()


def test_versions_shows_what_is_known_and_the_progress_and_then_fills_in(visit, own, monkeypatch, release):
    tracks = own.library.tracks()
    found = [Song(tuple(tracks[first : first + 2]), ()) for first in (0, 2)]

    def songs(library, *, compare=True, **_):
        if compare:
            library._collection.meter("Comparing", 7000).advance(1500)
            release.wait(120)
        return found if compare else found[:1]

    monkeypatch.setattr(Library, "songs", songs)
    page = visit(f"{own.link}#/versions")
    note = page.get_by_role("main").get_by_role("status")
    expect(note).to_contain_text("found earlier")
    expect(note).to_contain_text("1,500 of 7,000")
    expect(rows(page, "Versions of")).to_have_count(2)
    page.get_by_role("link", name="Duplicates").click()
    expect(page.get_by_role("progressbar", name="Looking for versions")).to_be_attached()
    page.go_back()
    release.set()
    expect(rows(page, "Versions of")).to_have_count(4)
    expect(note).to_have_count(0)


def test_duplicates_claims_nothing_until_it_knows(visit, own, monkeypatch, release):
    monkeypatch.setattr(Library, "duplicates", lambda *_, **__: release.wait(120) and [])
    page = visit(own.link)
    with page.expect_response("**/duplicates?known=*"):
        page.get_by_role("link", name="Duplicates").click()
    expect(page.get_by_role("main").get_by_role("status")).to_contain_text("Checking your files")
    expect(page.get_by_text("No duplicates")).to_have_count(0)
    release.set()
    expect(page.get_by_text("No duplicates")).to_be_visible()


def test_a_playlist_of_thousands_draws_what_is_in_sight_and_is_edited_at_its_end(visit, link, ids):
    listed = [ids["lullaby"]] * 2998 + [ids["greensleeves"], ids["silent-night"]]
    page = visit(f"{link}#/playlist?tracks={','.join(map(str, listed))}&scroll=999999")
    expect(titles(page, "Playlist").last).to_have_text("Silent Night")
    assert rows(page, "Playlist").count() < 50
    button(page, "Move Silent Night").drag_to(rows(page, "Playlist").nth(-2))
    expect(titles(page, "Playlist").last).to_have_text("Greensleeves")
    press(page, "Remove Greensleeves")
    expect(page.get_by_role("heading", name="2,999 tracks")).to_be_attached()
    expect(titles(page, "Playlist").last).to_have_text("Silent Night")
