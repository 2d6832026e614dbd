"""The three jobs that `add` prepares a track for, and the engine behind each."""

from importlib import import_module

from byear.errors import UsageError
from byear.features import Layout

_ENGINES = {"hum": "melody", "similar": "timbre", "identify": "fingerprint"}
JOBS = tuple(_ENGINES)


def layout(job: str) -> Layout:
    """A job's index, which names its kind of feature. Only that job's engine is imported."""
    if job not in _ENGINES:
        raise UsageError(f"there is no job called {job!r}. Choose from {', '.join(JOBS)}.")
    found: Layout = import_module(f"byear.{_ENGINES[job]}.analysis").LAYOUT
    return found
