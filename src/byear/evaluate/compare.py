"""Puts each question of a truth to each method, through `Library`, and scores the answers."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from byear.errors import QueryError, UsageError
from byear.evaluate import measures
from byear.evaluate.measures import Estimate
from byear.evaluate.truth import Question, Truth
from byear.library import Library
from byear.progress import Meter, Reporter
from byear.registry import METHODS, check_search, is_own, share_settings
from byear.results import Match, Track

DEFAULT = "default"
MAX_RANK = 1000


@dataclass(frozen=True)
class Contender:
    """A method and its settings, `DEFAULT` for byear's own, or `rankings` that were made elsewhere."""

    method: str = DEFAULT
    settings: Mapping[str, float] = field(default_factory=dict)
    rankings: Mapping[Path, Sequence[Track | None]] | None = None
    """By query. None stands for something that isn't in the library."""

    def __str__(self) -> str:
        return " ".join([self.method, *(f"{name}={value:g}" for name, value in self.settings.items())])


@dataclass(frozen=True)
class Outcome:
    """How one method did on one question."""

    question: Question
    ranks: tuple[int, ...]
    """Of the right answers, as far down as the largest k."""
    values: Mapping[str, float]
    seconds: float
    error: str | None = None
    """Why the method refused the query, which counts as a miss."""
    retrieved: tuple[Track | None, ...] = ()
    """The list that `ranks` are in."""

    def as_json(self) -> dict[str, Any]:
        fields = {
            "query": str(self.question.query),
            "rank": min(self.ranks, default=None),
            "ranks": self.ranks,
            "retrieved": [track and {"id": track.id, "path": track.path} for track in self.retrieved],
        }
        return fields | {"seconds": round(self.seconds, 4)} | ({"error": self.error} if self.error else {})


@dataclass(frozen=True)
class Result:
    """How one method did on one group of questions."""

    contender: Contender
    group: str
    measures: Mapping[str, Estimate]
    seconds: float
    """The median for a query, by the clock."""
    outcomes: tuple[Outcome, ...]

    def as_json(self) -> dict[str, Any]:
        return {
            "method": self.contender.method,
            "settings": dict(self.contender.settings),
            "group": self.group,
            "measures": {name: asdict(value) for name, value in self.measures.items()},
            "seconds": round(self.seconds, 4),
            "queries": [outcome.as_json() for outcome in self.outcomes],
        }


def contenders(methods: Sequence[str], **settings: Sequence[float]) -> list[Contender]:
    """Each method with each combination of the values of the settings that it takes."""
    given = {name: values for name, values in settings.items() if values}
    taken = share_settings(
        [m for m in methods if m != DEFAULT and not is_own(m)], {name: given[name][0] for name in given}
    )
    return [
        Contender(method, dict(zip(taken.get(method, ()), values, strict=True)))
        for method in dict.fromkeys(methods)
        for values in product(*(dict.fromkeys(given[name]) for name in taken.get(method, ())))
    ]


def compare(
    library: Library,
    truth: Truth,
    entries: Sequence[Contender] = (Contender(),),
    *,
    search: str | None = None,
    at: Sequence[int] = (),
    progress: Reporter | None = None,
) -> list[Result]:
    """A result for each group of questions and each contender, in that order.

    `search` is any, such as "identify": by default that of the methods, or else "similar" for labels and
    "hum" for answers. Measures are taken `at` these ranks: by default 10 and 20 for labels, and 1, 5 and
    10 for answers. Queries run one at a time, and what a method computes on first use isn't timed.
    """
    search = _search(truth, entries, search)
    at = sorted(set(at or ((1, 5, 10) if truth.labelled is None else (10, 20))))
    if not 1 <= at[0] <= at[-1] <= MAX_RANK:
        raise UsageError(f"measures are taken at ranks from 1 to {MAX_RANK:,}.")
    for entry in entries:
        if _is_published(entry):
            library.prepare(entry.method, **entry.settings)
    groups = list(dict.fromkeys(question.group for question in truth.questions))
    results = []
    for entry in entries:
        options: dict[str, Any] = (
            {} if entry.method == DEFAULT else {"method": entry.method, "settings": entry.settings}
        )
        ask = partial(library.search, search, under=truth.under, **options)
        meter, outcomes = Meter(progress, f"Scoring {entry}", len(truth.questions)), []
        for question in truth.questions:
            outcomes.append(
                _outcome(partial(_look_up, entry.rankings) if entry.rankings else ask, truth, question, at)
            )
            meter.advance()
        results += [_result(entry, g, [o for o in outcomes if o.question.group == g]) for g in groups]
    return sorted(results, key=lambda result: groups.index(result.group))


def _is_published(entry: Contender) -> bool:
    return entry.method in METHODS and not entry.rankings


def _look_up(
    rankings: Mapping[Path, Sequence[Track | None]], query: Path | Track, *, top: int
) -> Sequence[Track | None]:
    if (ranking := rankings.get(query.path if isinstance(query, Track) else query)) is None:
        raise QueryError("it has no ranking.")
    return ranking[:top]


def _search(truth: Truth, entries: Sequence[Contender], search: str | None) -> str:
    check_search(search)
    jobs = {METHODS[entry.method].search for entry in entries if _is_published(entry)}
    jobs |= {search} if search else set()
    if len(jobs) > 1:
        raise UsageError(f"these methods belong to different searches: {' and '.join(sorted(jobs))}.")
    if truth.labelled is not None and jobs - {"similar"}:
        raise UsageError("labels score only `similar`. Other searches need a CSV of queries and answers.")
    return jobs.pop() if jobs else "hum" if truth.labelled is None else "similar"


def _outcome(
    ask: Callable[..., Sequence[Track | None]], truth: Truth, question: Question, at: Sequence[int]
) -> Outcome:
    depth = at[-1]
    top, error = depth + min(len(question.ignored), 2 * depth), None
    while True:
        began = time.perf_counter()
        try:
            matches = ask(question.track or question.query, top=top)
        except QueryError as refusal:
            matches, error = [], str(refusal)
        seconds = time.perf_counter() - began
        counted = _counted(matches, truth, question)[:depth]
        if len(counted) == depth or len(matches) < top:
            break
        top *= 2
    ranks = tuple(rank for rank, track in enumerate(counted, 1) if track and track.key in question.right)
    values = _measures(
        ranks,
        at,
        len(question.right) - len(question.right & question.ignored),
        labelled=truth.labelled is not None,
    )
    return Outcome(question, ranks, values, seconds, error, tuple(counted))


def _counted(matches: Sequence[Track | None], truth: Truth, question: Question) -> list[Track | None]:
    """Less later copies of a sound, and tracks that are ignored or have no label."""
    counted: dict[object, Track | None] = {}
    for track in matches:
        if track is None:
            counted[object()] = None
        elif isinstance(track, Match) and track.copy and track.key not in question.right:
            continue
        elif track.key not in question.ignored and (truth.labelled is None or track.key in truth.labelled):
            counted.setdefault(track.key, track)
    return list(counted.values())


def _measures(ranks: Sequence[int], at: Sequence[int], relevant: int, *, labelled: bool) -> dict[str, float]:
    values: dict[str, float] = {}
    if labelled:
        for k in at:
            p, r = measures.precision(ranks, k=k), measures.recall(ranks, k=k, relevant=relevant)
            values |= {
                f"precision@{k}": p,
                f"recall@{k}": r,
                f"f@{k}": measures.f_measure(precision=p, recall=r),
            }
    else:
        values |= {f"hit@{k}": measures.hit(ranks, k=k) for k in at}
        values |= {f"mrr@{k}": measures.reciprocal_rank(ranks, k=k) for k in at if k > 1}
    if (k := at[-1]) > 1:
        values[f"map@{k}"] = measures.average_precision(ranks, k=k, relevant=relevant)
        values[f"ndcg@{k}"] = measures.ndcg(ranks, k=k, relevant=relevant)
    return values


def _result(entry: Contender, group: str, outcomes: Sequence[Outcome]) -> Result:
    estimates = {name: measures.estimate([o.values[name] for o in outcomes]) for name in outcomes[0].values}
    return Result(entry, group, estimates, statistics.median(o.seconds for o in outcomes), tuple(outcomes))
