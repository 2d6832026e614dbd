"""Every job, search and published method, by name.

An entry of `SEARCHES` is all that `add`, `status`, `Library.search`, `evaluate` and a plain command need.
Entries import their modules only when they are used, since a whole command is short.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from byear.errors import UsageError

if TYPE_CHECKING:
    from byear.search.record import Job, Search

Settings = Mapping[str, float | None]
"""A published method's settings. One that is None has its default."""


@dataclass(frozen=True)
class Method:
    """Another way to do one of `SEARCHES`. `load` refuses settings that are out of range."""

    search: str
    settings: tuple[str, ...]
    load: Callable[[str, Settings], Search]


def _hum() -> Search:
    from byear.search.hum import SEARCH

    return SEARCH


def _similar() -> Search:
    from byear.search.similar import SEARCH

    return SEARCH


def _identify() -> Search:
    from byear.search.identify import SEARCH

    return SEARCH


def _versions() -> Search:
    from byear.search.versions import SEARCH

    return SEARCH


def _describe() -> Job:
    from byear.search.describe import JOB

    return JOB


def _yang(name: str, settings: Settings) -> Search:
    from byear.search.yang import search

    return search(name, classes=settings.get("classes"), segment_seconds=settings.get("segment_seconds"))


def _luo(name: str, settings: Settings) -> Search:
    from byear.search.luo import search

    return search(name, clusters=settings.get("clusters"))


SEARCHES: dict[str, Callable[[], Search]] = {
    "hum": _hum,
    "similar": _similar,
    "identify": _identify,
    "versions": _versions,
}
_OTHER_JOBS: dict[str, Callable[[], Job]] = {"describe": _describe}
METHODS = {
    **dict.fromkeys(
        ("dtw", "bpnn-dtw", "kmeans-bpnn-dtw"), Method("hum", ("classes", "segment_seconds"), _yang)
    ),
    **dict.fromkeys(("emd", "kl"), Method("similar", ("clusters",), _luo)),
}


def jobs() -> list[str]:
    """The names of all that `add` prepares."""
    return [*SEARCHES, *_OTHER_JOBS]


def job(name: str) -> Job:
    if name not in jobs():
        raise UsageError(f"there is no job called {name!r}. Choose from {', '.join(jobs())}.")
    return SEARCHES[name]() if name in SEARCHES else _OTHER_JOBS[name]()


def check_search(search: str | None) -> None:
    if search is not None and search not in SEARCHES:
        raise UsageError(f"there is no search {search!r}. Choose from {', '.join(SEARCHES)}.")


def choose(search: str | None, method: str | None, settings: Settings) -> Search:
    """byear's own `search`, or else a published `method`: of that search, or of any if it is None.

    A method that `is_own` stands in for byear's search, and `search.own` runs it.
    """
    check_search(search)
    if search and (method is None or is_own(method)):
        _refuse_others(settings, ())
        return SEARCHES[search]()
    name = _offered(search, method)
    _refuse_others(settings, METHODS[name].settings)
    return METHODS[name].load(name, settings)


def is_own(method: str) -> bool:
    """Whether this names the caller's own function, as `package.module:name`."""
    return ":" in method


def share_settings(methods: Sequence[str], settings: Settings) -> dict[str, Settings]:
    """For each published method, the settings that it takes, checked. Each must be taken by one."""
    shares: dict[str, Settings] = {
        name: {each: settings[each] for each in METHODS[_offered(None, name)].settings if each in settings}
        for name in methods
    }
    _refuse_others(settings, [setting for share in shares.values() for setting in share])
    for name, share in shares.items():
        choose(None, name, share)
    return shares


def _offered(search: str | None, method: str | None) -> str:
    offered = [name for name, each in METHODS.items() if search in (None, each.search)]
    if method is None or method not in offered:
        choices = ", ".join([*offered, "your own, as package.module:name"])
        raise UsageError(f"there is no method {method!r} here. Choose from {choices}.")
    return method


def _refuse_others(settings: Settings, taken: Sequence[str]) -> None:
    for setting, value in settings.items():
        if value is not None and setting not in taken:
            if takers := [name for name, method in METHODS.items() if setting in method.settings]:
                raise UsageError(f"{setting} goes only with the methods {', '.join(takers)}.")
            raise UsageError(f"there is no setting {setting!r}.")
