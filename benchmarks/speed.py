"""The tables of docs/benchmarks.md, with the peers run beside byear. Run it on a quiet Linux machine.

    python benchmarks/speed.py SETS WORK [--parts PART ...] [--peers BIN] [--release SRC]

WORK keeps the large libraries between runs: delete it when an engine changes.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path

import add
from common import print_rows, print_sizes

PARTS = ("peers", "add", "catalog", "similar", "features", "web")


def print_part(part: str, given: argparse.Namespace) -> None:
    sets, work, largest = given.sets.resolve(), given.work.resolve(), max(given.sizes)
    music = sets / "speed/library"
    if part == "peers":
        print_rows(add.peer_rows(music, given.peers, given.release, given.rounds))
    elif part == "add":
        print_rows(
            chain(
                add.long_rows(music, work), add.format_rows(sets, work), add.rescan_rows(sets, work, largest)
            )
        )
    elif part == "catalog":
        print_rows(import_module("catalog").rows(work, largest))
    elif part == "similar":
        print_sizes(partial(import_module("similar_scale").rows, sets, work), given.sizes)
    elif part == "features":
        features = import_module("features")
        print_rows(features.rows(sets, work), features.COLUMNS)
    else:
        print_rows(import_module("web_load").rows(sets, work))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1_000, 10_000, 100_000])
    parser.add_argument("--rounds", type=int, default=3, help="of the peers, whose median is given")
    parser.add_argument("--peers", type=Path, help="the bin folder of the environment of peers.txt")
    parser.add_argument("--release", type=Path, help="the src folder of a version of byear to compare with")
    arguments = parser.parse_args()
    if "peers" in arguments.parts and not arguments.peers:
        parser.error("the part `peers` needs --peers: benchmarks/peers.txt says how to install them")
    arguments.work.mkdir(parents=True, exist_ok=True)
    for name in arguments.parts:
        print(f"\n## {name}\n", flush=True)
        # A process each, so that one part's memory isn't counted in the next.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(print_part, name, arguments).result()
