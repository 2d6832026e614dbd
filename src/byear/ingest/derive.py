"""Computes analyses from the stored features of others, with no file read."""

import logging
from collections.abc import Sequence

from byear.catalog.sounds import Sounds
from byear.features import Analysis
from byear.progress import Meter, Reporter
from byear.threads import thread_pool

_log = logging.getLogger(__name__)


def derivable(sounds: Sounds, analysis: Analysis, *, outdated: bool) -> list[int]:
    """The sounds that lack a derived analysis, but none of its inputs. See `Sounds.lacking`."""
    keys = set(sounds.lacking(analysis, outdated=outdated)) if analysis.derived else set()
    for each in analysis.inputs if keys else ():
        keys.difference_update(sounds.lacking(each, outdated=outdated))
    return sorted(keys)


def derive(sounds: Sounds, analysis: Analysis, keys: Sequence[int], report: Reporter | None) -> None:
    """Commits as it goes. A sound on which it fails is left lacking, for `add` to try and report."""

    def one(key: int) -> None:
        assert analysis.derived
        inputs = [sounds.features(each, key) for each in analysis.inputs]
        if None in inputs:
            return
        try:
            features = analysis.derived.derive(*inputs) if all(inputs) else b""
        except Exception:
            _log.debug("The %s analysis failed.", analysis.name, exc_info=True)
        else:
            current = len(sounds.current(analysis.inputs, key)) == len(inputs)
            sounds.put_features(analysis, key, features, current=current)

    meter = Meter(report, f"Updating the stored {analysis.name}, once", len(keys))
    with thread_pool() as pool:
        for _ in pool.map(one, keys):
            meter.advance()
