"""What the server works out in the background: which files are there, and its long surveys."""

import asyncio
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import httpx
from programs import eventually

from byear import Library
from byear.demo.files import write_version
from byear.demo.tunes import TUNES
from byear.web import availability
from byear.web.surveys import Surveys


def test_in_a_large_library_files_are_looked_at_in_the_background(own, monkeypatch):
    monkeypatch.setattr(availability, "_FEW_TRACKS", 0)
    with httpx.Client(base_url=own.link, timeout=120, trust_env=False) as client:
        assert client.get("/api/duplicates/spare?null=true").content == bytes(own.files["copy"]) + b"\0"
        own.files["oh-susanna"].unlink()
        assert client.get("/api/duplicates/spare").content == b"", "the last copy is called spare"
        own.files["lullaby"].unlink()
        eventually(lambda: client.get("/api/tracks").json()["total"] == len(own.files) - 2)
        known = client.post(
            "/api/lookup", json={"tracks": [own.ids["lullaby"], own.ids["saints"], 999]}
        ).json()
    gone, there = ([track["title"] for track in known[part]] for part in ("gone", "tracks"))
    assert (gone, there) == (["Lullaby"], [TUNES["saints"].title])


def test_a_routine_look_at_the_files_dawdles_until_the_library_changes(own, monkeypatch):
    monkeypatch.setattr("byear.library.keeping._FILES_BETWEEN_PAUSES", 1)
    for name, value in {"_FEW_TRACKS": 0, "_REST": 0, "_PAUSE_SECONDS": 600}.items():
        monkeypatch.setattr(availability, name, value)
    own.files["lullaby"].unlink()
    files = availability.Availability(own.library)
    eventually(lambda: files.left_out().deleted == 1 and not files._hurry.is_set() and not files._look.done())
    own.files["saints"].unlink()
    assert files.left_out().deleted == 1
    own.library.remove(own.files["twinkle"])
    monkeypatch.setattr(availability, "_REST", 1e9)
    eventually(lambda: files.left_out().deleted == 2)


def test_a_long_survey_runs_once_at_a_time_though_the_library_changes_and_tells_its_progress(
    own, monkeypatch
):
    release, running, most = threading.Event(), [], []

    def slowly(library, **_):
        running.append(library)
        most.append(len(running))
        library._collection.meter("Comparing", 7).advance()
        release.wait(120)
        running.remove(library)
        return []

    monkeypatch.setattr(Library, "songs", slowly)
    with (
        httpx.Client(base_url=own.link, timeout=120, trust_env=False) as client,
        ThreadPoolExecutor() as pool,
    ):
        answers = [pool.submit(client.get, "/api/versions")]
        assert eventually(lambda: client.get("/api/status").json()["comparing"])["versions"]["total"] == 7
        own.library.remove(own.files["lullaby"])
        answers += [pool.submit(client.get, "/api/versions") for _ in range(2)]
        client.get("/api/map")
        release.set()
        assert [answer.result().json()["songs"] for answer in answers] == [[]] * 3
    assert most == [1, 1]


def test_those_who_wait_share_the_next_survey_though_the_library_never_stops_changing(own, monkeypatch):
    revisions, runs = itertools.count(), []
    monkeypatch.setattr(Library, "revision", lambda _: next(revisions))
    left_out = SimpleNamespace(away_folders=(), deleted_ids=(), changed=0)
    surveys = Surveys(own.library, SimpleNamespace(left_out=lambda **_: left_out))
    releases = [threading.Event() for _ in range(2)]

    def slowly(_):
        runs.append(number := len(runs))
        releases[min(number, 1)].wait(120)
        return number

    async def inline(function):
        return function()

    async def ask_five_times():
        answers = asyncio.gather(*(surveys.answer(("slow",), slowly) for _ in range(5)))
        await asyncio.sleep(0)
        releases[0].set()
        while len(runs) < 2:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.01)
        releases[1].set()
        return [number for number, _ in await answers]

    monkeypatch.setattr("byear.web.surveys.run_in_threadpool", inline)
    assert asyncio.run(ask_five_times()) == [0, 1, 1, 1, 1]


def test_known_duplicates_are_the_last_found_less_any_with_a_file_that_has_gone(own):
    with httpx.Client(base_url=own.link, timeout=120, trust_env=False) as client:
        assert client.get("/api/duplicates?known=5").json()["groups"] == []
        (group,) = client.get("/api/duplicates").json()["groups"]
        assert client.get("/api/duplicates?known=5").json()["groups"] == [group]
        Path(group["tracks"][0]["path"]).unlink()
        assert client.get("/api/duplicates?known=5").json()["groups"] == []


def test_known_songs_are_those_that_a_comparison_has_kept(own):
    write_version(own.folder)
    own.library.add(workers=1)
    with httpx.Client(base_url=own.link, timeout=120, trust_env=False) as client:
        known = partial(client.get, "/api/versions?known=5")
        before, revision = known().json()["songs"], own.library.revision()
        songs = client.get("/api/versions").json()["songs"]
        assert len(before) < len(songs)
        assert (known().json()["songs"], own.library.revision()) == (songs, revision)
