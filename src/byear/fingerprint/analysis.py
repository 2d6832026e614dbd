"""The stored feature and its index. Importing this loads no compiled code."""

from collections.abc import Mapping, Sequence

import numpy as np

from byear.arrays import Array, FloatArray, IntArray
from byear.features import Kind, Layout, Listener
from byear.fingerprint.record import SAMPLE_RATE
from byear.fingerprint.stored import Stored


def fingerprint(samples: FloatArray) -> IntArray:
    """The words (see `record`) of a whole recording at 8 kHz; none if it has no peaks."""
    listener = _listen(len(samples) / SAMPLE_RATE)
    listener.feed(np.asarray(samples, np.float32))
    return Stored.from_bytes(listener.finish()).words


def _listen(seconds: float) -> Listener:
    from byear.fingerprint.listener import PeakListener

    return PeakListener()


def _build(features: Sequence[bytes]) -> Mapping[str, Array]:
    from byear.fingerprint.table import build_table

    return build_table([Stored.from_bytes(stored).words for stored in features])._asdict()


KIND = Kind("peaks", version=2, sample_rate=SAMPLE_RATE, listen=_listen)
# With these bounds a table has under 2**30 frames, even if every track is nearly all silence.
LAYOUT = Layout("peaks", version=1, kind=KIND, build=_build, max_bytes=64 << 20, max_tracks=1 << 17)
