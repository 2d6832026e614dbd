"""The web app on loopback: each feature's time, the wait after a hum, and 20 clients during an `add`.

    python benchmarks/web_load.py SETS WORK

SETS holds hum-recordings, whose library is served, and speed and the soundtracks, which are added meanwhile.
"""

import argparse
import random
import shutil
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import common
import httpx
import numpy as np
import psutil
from common import Row
from playwright.sync_api import sync_playwright

from byear.demo.files import write_audio
from byear.media.audio import load

_RATE = 16000
_BROWSER_HUMS = 6
_RANGE = {"Range": "bytes=200000-299999"}

Feature = Callable[[httpx.Client, random.Random], httpx.Response]


def rows(sets: Path, work: Path, *, clients: int = 20, seconds: float = 60) -> Iterator[Row]:
    recordings, served = sets / "hum-recordings", work / "web-served"
    shutil.rmtree(served, ignore_errors=True)
    shutil.copytree(common.recordings_library(sets, work), served)
    hums = sorted((recordings / "queries").glob("*.wav"))
    with serving(served) as (process, link), _client(link) as client:
        features = _features(client, hums)
        for name, feature in features.items():
            took = common.median_seconds(partial(feature, client), [random.Random(seed) for seed in range(7)])
            yield Row(f"HTTP: {name}", f"{1000 * took:.0f} ms")
        waits = list(_waits_after_humming(link, hums[:: len(hums) // _BROWSER_HUMS], work / "microphone.wav"))
        yield Row(
            f"From the end of a hum to its answer on the page, {len(waits)} hums",
            f"median {statistics.median(waits):.2f} s, longest {max(waits):.2f} s",
            "1.5 s after the 2.5 s pause that ends it",
            max(waits) <= 4,
        )
        more = [sets / "speed/library", *sorted(sets.glob("debian/**/*.ogg"))]
        more += ["--method", "dtw", "--method", "emd"]  # or the add would end before the clients do
        with _running(*common.BYEAR, "add", *more, "--library", served, stderr=subprocess.DEVNULL) as adding:
            before = client.get("/api/status").json()["tracks"]
            yield from _crowd(process, link, list(features.values()), clients, seconds)
            added = client.get("/api/status").json()["tracks"] - before
            state = "still running" if adding.poll() is None else "already over"
            yield Row("Tracks that appeared meanwhile", f"{added}; the `add` was {state}")


@contextmanager
def _running(*command: object, **options: int) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def serving(library: Path) -> Iterator[tuple[psutil.Process, str]]:
    with _running(
        *common.BYEAR,
        "serve",
        "--port",
        0,
        "--library",
        library,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        yield psutil.Process(process.pid), process.stdout.readline().strip()


def _client(link: str) -> httpx.Client:
    """A client for which any refusal is an error."""
    hooks = {"response": [httpx.Response.raise_for_status]}
    return httpx.Client(base_url=link, timeout=120, trust_env=False, event_hooks=hooks)


def _features(client: httpx.Client, hums: list[Path]) -> dict[str, Feature]:
    tracks = client.get("/api/tracks?limit=1000").json()["tracks"]
    ids = [track["id"] for track in tracks]
    sung = [path.read_bytes() for path in hums[::6]]
    answers = [client.post("/api/hum", content=body).json() for body in sung]
    files = [Path(track["path"]).read_bytes() for track in tracks[::30] if track["seconds"] < 40]
    clips = [
        client.get(f"/api/tracks/{i}/wav", headers={"Range": "bytes=0-899999"}).content for i in ids[::30]
    ]

    def align(c: httpx.Client, r: random.Random) -> httpx.Response:
        answer = r.choice(answers)
        return c.post(f"/api/tracks/{answer['matches'][0]['id']}/alignment", json=answer["contour"])

    return {
        "status": lambda c, r: c.get("/api/status"),
        "60 tracks by words": lambda c, r: c.get(
            "/api/tracks", params={"q": r.choice("abcdef"), "limit": 60}
        ),
        "hum": lambda c, r: c.post("/api/hum", content=r.choice(sung)),
        "a hum's alignment": align,
        "identify": lambda c, r: c.post("/api/identify", content=r.choice(clips)),
        "timeline of a short file": lambda c, r: c.post("/api/timeline", content=r.choice(files)),
        "similar to a track": lambda c, r: c.get(f"/api/tracks/{r.choice(ids)}/similar"),
        "similar to a short file": lambda c, r: c.post("/api/similar", content=r.choice(files)),
        "playlist of 25": lambda c, r: c.post("/api/playlist", json={"seeds": [r.choice(ids)], "tracks": 25}),
        "duplicates": lambda c, r: c.get("/api/duplicates"),
        "map": lambda c, r: c.get("/api/map"),
        "100 kB of a file": lambda c, r: c.get(
            f"/api/tracks/{r.choice(ids)}/audio", headers={"Range": "bytes=0-99999"}
        ),
        "100 kB converted to WAV": lambda c, r: c.get(f"/api/tracks/{r.choice(ids)}/wav", headers=_RANGE),
    }


def _waits_after_humming(link: str, hums: list[Path], microphone: Path) -> Iterator[float]:
    """For each hum, as Chromium's microphone: from its last sample to the page's answer, with no press."""
    note_the_start = """() => {
        const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        navigator.mediaDevices.getUserMedia = (wanted) =>
            open(wanted).finally(() => (window.began = performance.now()));
    }"""
    last_answer = """() => performance.getEntriesByType("resource")
        .findLast(({name}) => name.includes("/lookup")).responseEnd - began"""
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}%noloop"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(permissions=["microphone"])
        for hum in hums:
            samples = load(hum, sample_rate=_RATE, max_seconds=30)
            # At a file's end Chromium repeats its last block, so that block has to be silent.
            write_audio(microphone, np.pad(samples, (0, _RATE)), sample_rate=_RATE)
            page.goto(link)
            page.evaluate(note_the_start)
            page.get_by_role("button", name="Listen").click()
            page.get_by_role("article", name="Best match").wait_for(timeout=90_000)
            yield max(0, page.evaluate(last_answer) / 1000 - len(samples) / _RATE)


def _crowd(
    server: psutil.Process, link: str, features: list[Feature], clients: int, seconds: float
) -> Iterator[Row]:
    deadline = time.monotonic() + seconds

    def visit(seed: int) -> Counter[str]:
        outcomes, chance = Counter[str](), random.Random(seed)
        with _client(link) as client:
            while time.monotonic() < deadline:
                try:
                    chance.choice(features)(client, chance)
                    outcomes["answered"] += 1
                except httpx.HTTPError as error:
                    outcomes[f"{error.request.url.path}: {error}".partition("\n")[0]] += 1
        return outcomes

    megabytes = []
    with ThreadPoolExecutor(clients) as pool:
        visits = pool.map(visit, range(clients))
        while time.monotonic() < deadline:
            memory = server.memory_info()
            megabytes.append((memory.rss - memory.shared) / 1e6)
            time.sleep(0.25)
        errors = sum(visits, Counter[str]())
    answered = errors.pop("answered", 0)
    yield Row(
        f"{clients} clients that never pause, for {seconds:g} s, during an `add`",
        f"{answered:,} answers, {errors.total()} errors" + "".join(f"; {text}" for text in list(errors)[:3]),
        "no error",
        not errors,
    )
    size = len(megabytes) // 4
    quarters = [max(megabytes[n * size : (n + 1) * size]) for n in range(4)]
    yield Row(
        "The server's peak memory in each quarter of that time, mapped files aside",
        ", ".join(f"{peak:.0f}" for peak in quarters) + " MB",
        "the last within 15% of the second",
        quarters[3] <= 1.15 * quarters[1],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=60)
    given = parser.parse_args()
    common.print_rows(rows(given.sets, given.work.resolve(), clients=given.clients, seconds=given.seconds))
