"""Which search answers each job and `--method`, and which settings it takes."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

from byear.collection import Collection
from byear.errors import UsageError
from byear.results import Match

_YANG = ("hum", "yang", ("classes", "segment_seconds"))
_LUO = ("similar", "luo", ("clusters",))
_PUBLISHED = {"dtw": _YANG, "bpnn-dtw": _YANG, "kmeans-bpnn-dtw": _YANG, "emd": _LUO, "kl": _LUO}


@dataclass(frozen=True)
class Method:
    """The function named `job` in a module of `byear.search`, and its settings. A default has no name."""

    job: str
    name: str | None
    module: str
    settings: Mapping[str, object]

    def search(self, collection: Collection, query: Any, **arguments: Any) -> list[Match]:
        matches: list[Match] = self._function(self.job)(collection, query, **arguments)
        return matches

    def prepare(self, collection: Collection) -> None:
        self._function("prepare")(collection)

    def check(self) -> None:
        """Refuses a published method's settings that are out of range, before any work is done."""
        self._function("checked")()

    def _function(self, name: str) -> Callable[..., Any]:
        return partial(getattr(import_module(f"byear.search.{self.module}"), name), **self.settings)


def choose(job: str | None, name: str | None, settings: Mapping[str, float | None]) -> Method:
    """The method `name` of this job, or of any if `job` is None. A setting that is None has its default."""
    offered = {known: entry for known, entry in _PUBLISHED.items() if job in (None, entry[0])}
    if name in offered:
        job, module, taken = offered[name]
    elif name is None and job:
        module, taken = job, ()
    else:
        raise UsageError(f"there is no method {name!r} here. Choose from {', '.join(offered)}.")
    _refuse_others(settings, taken)
    chosen = {setting: settings.get(setting) for setting in taken}
    return Method(job, name, module, {"method": name, **chosen} if name else {})


def share_settings(
    names: Sequence[str], settings: Mapping[str, float | None]
) -> dict[str, dict[str, float | None]]:
    """For each published method in `names`, the settings that it takes. Each must be taken by one."""
    shares = {
        name: {s: settings.get(s) for s in choose(None, name, {}).settings if s in settings} for name in names
    }
    _refuse_others(settings, {setting for share in shares.values() for setting in share})
    for name, share in shares.items():
        choose(None, name, share).check()
    return shares


def _refuse_others(settings: Mapping[str, float | None], taken: Container[str]) -> None:
    for setting, value in settings.items():
        if value is not None and setting not in taken:
            takers = [name for name, entry in _PUBLISHED.items() if setting in entry[2]]
            if not takers:
                raise UsageError(f"there is no setting {setting!r}.")
            raise UsageError(f"{setting} goes only with the methods {', '.join(takers)}.")
