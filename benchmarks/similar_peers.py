"""`similar` beside Musly and bliss: accuracy on the `similar` set, and CPU time on the `speed` set.

    python benchmarks/similar_peers.py SETS WORK --peers BIN

peers.txt says what BIN is. The peers' distances on the `similar` set are kept in WORK for
the next run; times are measured afresh.
"""

import argparse
import csv
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean

import common
import numpy as np

from byear import Library

PEERS = {"Musly": "musly", "bliss": "bliss"}
LISTED = 50


def peer_cost(peers: Path, peer: str, folder: Path, distances: Path) -> common.Cost:
    """What it costs "bliss" or "musly" to analyse every file in `folder`."""
    return common.run(
        peers / "python", Path(__file__).with_name("similar_others.py"), peer, folder, distances
    )


def peer_time(peers: Path, peer: str, folder: Path) -> common.Cost:
    """The same, where the distances aren't wanted."""
    with tempfile.TemporaryDirectory() as scratch:
        return peer_cost(peers, peer, folder, Path(scratch, "distances.npy"))


def accuracy(neighbours: Mapping[str, Sequence[str]], labels: Path) -> tuple[float, float, float]:
    """Precision at 10 and 20 with the query's own artist left out, and the share of tracks in no top 10."""
    with labels.open() as file:
        about = {row["file"]: row for row in csv.DictReader(file)}
    others = {
        query: [name for name in names if about[name]["artist"] != about[query]["artist"]]
        for query, names in neighbours.items()
    }
    p10, p20 = (
        fmean(
            sum(about[name]["label"] == about[q]["label"] for name in others[q][:top]) / top for q in others
        )
        for top in (10, 20)
    )
    return p10, p20, 1 - len({name for names in others.values() for name in names[:10]}) / len(about)


def _accuracy_rows(folder: Path, work: Path, peers: Path) -> Iterator[common.Row]:
    files = sorted((folder / "library").iterdir())
    with Library(work / "similar") as library:
        library.add(folder / "library", only="similar")
        ours = {file.name: [match.path.name for match in library.similar(file, top=LISTED)] for file in files}
    found = {"byear": ours}
    for name, peer in PEERS.items():
        if not (distances := work / f"similar-{peer}.npy").exists():
            peer_cost(peers, peer, folder / "library", distances)
        orders = np.load(distances).argsort(1)
        found[name] = {
            file.name: [files[other].name for other in order if files[other] != file][:LISTED]
            for file, order in zip(files, orders, strict=True)
        }
    for name, neighbours in found.items():
        p10, p20, unreached = accuracy(neighbours, folder / "labels.csv")
        goal = ("p10 ≥ 0.60, unreached ≤ 0.01", p10 >= 0.6 and unreached <= 0.01) if name == "byear" else ()
        yield common.Row(
            f"{name}, similar set", f"p10 {p10:.3f}, p20 {p20:.3f}, unreached {unreached:.3f}", *goal
        )


def _time_rows(folder: Path, peers: Path) -> Iterator[common.Row]:
    bliss, musly = (peer_time(peers, peer, folder).cpu_seconds for peer in ("bliss", "musly"))
    with tempfile.TemporaryDirectory() as scratch:
        ours = common.run(*common.BYEAR, "add", "--only", "similar", folder, library=Path(scratch, "library"))
    share = ours.cpu_seconds / bliss
    measured = f"{ours.cpu_seconds:.1f} s, {share:.2f} of bliss"
    yield common.Row("`add --only similar`, speed set, CPU", measured, "0.5 of bliss", share <= 0.5)
    yield common.Row("Musly, speed set, CPU (it decodes 30 s of each track)", f"{musly:.1f} s")
    yield common.Row("bliss, speed set, CPU", f"{bliss:.1f} s")


def rows(sets: Path, work: Path, peers: Path) -> list[common.Row]:
    return [*_accuracy_rows(sets / "similar", work, peers), *_time_rows(sets / "speed/library", peers)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--peers", type=Path, required=True)
    common.print_rows(rows(**vars(parser.parse_args())))
