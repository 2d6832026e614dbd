"""`duplicates` on simulated copies, impostors, damaged files, excerpts and near misses. Needs ffmpeg.

    duplicates.py SETS DATA WORK [--seed N] [--sources N]

A group is false if its copies aren't all the same whole recording, or if an excerpt is shown with a
recording that doesn't hold it. The right file to lead is the original.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from common import Row, print_rows
from duplicates_set import COPIES, DAMAGED, EDITS, IMPOSTORS, TRANSCODES, build

from byear import Library, Track

SEED, SOURCES = 10, 60  # the thresholds were chosen on seeds 0 to 9
_WHOLE = {*COPIES, *IMPOSTORS, *TRANSCODES, "midi"}


def rows(sets: Path, data: Path, work: Path, seed: int = SEED, sources: int = SOURCES) -> Iterator[Row]:
    folder = work / f"duplicates-{seed}"
    if not (folder / "truth.json").exists():
        (folder / "truth.json").write_text(json.dumps(build(sets, data, folder / "music", seed, sources)))
    truth = json.loads((folder / "truth.json").read_text())
    with Library(folder / "library") as library:
        library.add(folder / "music", only=["identify"])
        began = time.process_time()
        groups = library.duplicates()
        seconds = time.process_time() - began

    def about(track: Track, field: str) -> str:
        return str(truth[track.path.name][field])

    copies, excerpts, shown, wrong_leads = set(), set(), set(), Counter[str]()
    false = contests = 0
    for group in groups:
        best, source = group.tracks[0], about(group.tracks[0], "source")
        parts = [each.track for each in group.excerpts]
        kinds = {about(track, "kind") for track in group.tracks}
        mixed = any(about(track, "source") != source for track in group.tracks) or "excerpt" in kinds
        # An edit holds its source's excerpts, but for those with the edit in them.
        held = source.removesuffix(f" {about(best, 'kind')}").removesuffix(" clean")
        false += mixed or any(about(track, "source") not in (source, held) for track in parts)
        if "original" in kinds and not mixed:
            copies |= {track.path.name for track in group.tracks}
            excerpts |= {track.path.name for track in parts}
        shown |= {track.path.name for track in group.members}
        if group.tracks[1:] or about(best, "kind") in DAMAGED:
            contests += 1
            if about(best, "kind") not in ("original", "midi"):
                wrong_leads[about(best, "kind")] += 1

    def row(what: str, kinds: Iterable[str], names: set[str], goal: float | None = None) -> Row:
        made = [name for name in truth if truth[name]["kind"] in kinds]
        missed = Counter(truth[name]["kind"] for name in made if name not in names)
        found = len(made) - missed.total()
        measured = f"{found} of {len(made)}" + (f"; missed: {_listed(missed)}" if missed else "")
        return Row(what, measured, f"{goal:.0%}", found >= goal * len(made)) if goal else Row(what, measured)

    yield row("Copies found", _WHOLE, copies, 0.98)
    yield Row("False groups", f"{false} of {len(groups)}", "0", not false)
    right = contests - wrong_leads.total()
    measured = f"{right} of {contests}" + (f"; else: {_listed(wrong_leads)}" if wrong_leads else "")
    yield Row("The right file leads", measured, "95%", right >= 0.95 * contests)
    damaged = sum(wrong_leads[kind] for kind in DAMAGED)
    yield Row("A damaged file leads", str(damaged), "0", not damaged)
    yield row("Damaged files shown", DAMAGED, shown)
    yield row("Damaged files shown as copies", DAMAGED, copies)
    yield row("Excerpts shown as excerpts", ["excerpt"], excerpts)
    yield row("Edits of a word shown as near misses", EDITS, shown)
    yield Row(f"The first `duplicates`, {len(truth)} files", f"{seconds:.0f} s of CPU time")


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in counts.most_common())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("sets", "data", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--sources", type=int, default=SOURCES)
    print_rows(rows(**vars(parser.parse_args())))
