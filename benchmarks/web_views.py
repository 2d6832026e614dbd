"""How soon each view of the page opens in Chromium, and how it scrolls, among many synthetic tracks.

    python benchmarks/web_views.py WORK [--size N] [--versions LIBRARY]

The tracks have tags, lyrics and sound vectors. The views of versions need harmony, and are timed in a copy of
a library that versions_scale.py made, whose comparison is begun and not waited for. The CPU column is the
server's and the browser's, and holds on a busy machine too.
"""

import argparse
import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path

import psutil
from catalog import tagged_library
from common import Row, print_rows
from playwright.sync_api import Page, sync_playwright
from web_load import serving

from byear import Library, Track
from byear.collection import Collection
from byear.melody.analysis import EMBEDDINGS

LONG_PLAYLIST = 10_000
APPEARS = "(selector) => document.querySelector(selector)"
SCROLL = """async () => {
    const [main, times] = [document.querySelector("main"), []];
    for (let frame = 0; frame < 240; frame++) {
        main.scrollTop += 40;
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, i) => time - times[i]);
}"""


def _views(track: Track, words: str, size: int) -> dict[str, tuple[str, str]]:
    """Each view's address, and what shows that it has opened."""
    at_the_end = f".press[aria-label$='Artist {(size // 10 - 1) // 3}']"
    return {
        "Tracks": ("library", ".row"),
        "Tracks, scrolled to the end": (f"library?scroll={64 * (size - 20)}", at_the_end),
        "Tracks by words": ("library?q=word77", ".row"),
        "Tracks by tempo, key and year": ("library?bpm=100-140&key=8A&year=1970-2010", ".row"),
        "Tracks by two style words": ("library?style=mellow+acoustic", ".row"),
        "Albums": ("albums", ".tile"),
        "Artists": ("artists", ".row"),
        "Lyrics, by seven words with one wrong": (f"lyrics?q={words}", ".row"),
        "An album": (f"album?id={track.album_id}", ".row"),
        "An artist": (f"artist?name={track.artist}", ".tile"),
        "A track": (f"track/{track.id}", "[aria-label='Similar tracks']"),
        "More like this": (f"similar/{track.id}", "[aria-label='Similar tracks']"),
        "A new playlist of 20": (f"playlist?seeds={track.id}&stale=1", ".handle"),
        "Map": ("map", "canvas"),
        "Map by style": ("map?style=mellow", "canvas"),
        "Duplicates, saying what is under way": ("duplicates", ".under-way, .notice"),
    }


class Visit:
    """A page of a server that has finished loading its models and indexes."""

    def __init__(self, page: Page, server: psutil.Process, link: str) -> None:
        self.page, self._server, self._link = page, server, link

    def rest(self) -> None:
        while self._server.cpu_percent(0.5) > 5:
            pass

    def opening(self, name: str, address: str, opened: str, *, goal_seconds: int | None = 1) -> Row:
        self.page.goto(f"{self._link}#/queue")
        self.page.get_by_text("Nothing is playing").wait_for()
        began, used = time.perf_counter(), self._cpu_seconds()
        self.page.goto(f"{self._link}#/{address}")
        self.page.wait_for_function(APPEARS, arg=opened)
        took, used = time.perf_counter() - began, self._cpu_seconds() - used
        goal = (f"{goal_seconds} s", took <= goal_seconds) if goal_seconds else ()
        return Row(name, f"{took:.2f} s | {used:.2f} s", *goal)

    def scrolling(self, what: str) -> Row:
        meter = self.page.context.new_cdp_session(self.page)
        meter.send("Performance.enable", {"timeDomain": "threadTicks"})
        frames = self.page.evaluate(SCROLL)
        busy = {each["name"]: each["value"] for each in meter.send("Performance.getMetrics")["metrics"]}
        meter.detach()
        slow = statistics.quantiles(frames, n=20)[-1]
        measured = f"{slow:.0f} ms | {1000 * busy['TaskDuration'] / len(frames):.1f} ms of the page's thread"
        return Row(f"A frame while scrolling {what}, 95th percentile", measured, "17 ms", slow <= 17)

    def _cpu_seconds(self) -> float:
        browser = [each for each in psutil.Process().children(recursive=True) if "chrom" in each.name()]
        return sum(sum(each.cpu_times()[:2]) for each in (self._server, *browser))


@contextmanager
def _visiting(library: Path) -> Iterator[Visit]:
    with serving(library) as (server, link), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(bypass_csp=True)  # for Playwright's own waiting
        page.set_default_timeout(300_000)
        page.goto(link)
        visit = Visit(page, server, link)
        visit.rest()
        yield visit


def rows(work: Path, size: int) -> Iterator[Row]:
    """Each view is opened for the first time since the server began."""
    path, _ = tagged_library(work, size)
    with Library(path) as library:
        (track,), _ = library.page(limit=1, offset=size // 2)
        words = "+".join([*library.lyrics(track).split()[:6], "wrong"])
    with _visiting(path) as visit:
        for name, view in _views(track, words, size).items():
            yield visit.opening(name, *view)
            if name in ("Tracks", "Albums"):
                yield visit.scrolling(name.lower())
            visit.rest()
        long = f"playlist?seeds={track.id}&length={LONG_PLAYLIST}&stale=1"
        yield visit.opening(f"Picking a playlist of {LONG_PLAYLIST:,}", long, ".handle", goal_seconds=None)
        yield visit.scrolling("that playlist")


def version_rows(path: Path) -> Iterator[Row]:
    with closing(Collection(path)) as collection, collection.database.write():
        for key in collection.sounds.lacking(EMBEDDINGS):  # or the server would begin by preparing `hum`
            collection.sounds.put_features(EMBEDDINGS, key, b"")
    with Library(path) as library:
        (first, second), _ = library.page(limit=2)
    with _visiting(path) as visit:
        yield visit.opening("A track, in the library with harmony", f"track/{first.id}", ".facts")
        visit.rest()
        listed = "section:first-of-type:not(:has([aria-busy=true]))"
        yield visit.opening("Another, with its versions", f"track/{second.id}", listed)
        visit.rest()
        yield visit.opening("Versions, saying what is under way", "versions", ".under-way, .group, .notice")
        visit.page.wait_for_timeout(5000)
        yield visit.opening("Tracks, while versions are compared", "library", ".row")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--versions", type=Path)
    given = parser.parse_args()
    more = version_rows(given.versions) if given.versions else ()
    print_rows(chain(rows(given.work.resolve(), given.size), more), ["Time", "CPU"])
