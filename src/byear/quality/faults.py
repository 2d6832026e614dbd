"""Dead channels and clipping, as a recording's measures show them."""

import numpy as np

from byear.quality.findings import FULL_SCALE, Measures

_DEAD_DB = -35  # a lossy codec leaks a little into a silent channel
_CLIPPED_SHARE = 1e-5  # about a sample a second


def live_channel(measures: Measures) -> int | None:
    """The only one of two channels that has sound, if the other is dead."""
    levels = measures.channel_db
    return levels.index(0) if len(levels) == 2 and min(levels) < _DEAD_DB else None


def is_flattened(measures: Measures) -> bool:
    return measures.clipped > _CLIPPED_SHARE


def is_clipped(measures: Measures) -> bool:
    """Whether it may be: a lossy codec leaves no peak flat."""
    return is_flattened(measures) or measures.peak >= FULL_SCALE


def clipping_limits(ours: Measures, theirs: Measures, *, gain: float) -> list[float | None]:
    """For each side, the height at which the other was clipped, if it goes higher.

    `gain` is that of their channels' mean over ours. A silent channel lowers a mean, but no peak.
    """
    live = [np.mean(np.greater(each.channel_db, _DEAD_DB)) for each in (ours, theirs)]
    gain *= float(live[0] / live[1])
    limits = [min(theirs.peak, 1) / gain, min(ours.peak, 1) * gain]
    sides = zip(limits, (ours, theirs), (theirs, ours), strict=True)
    return [limit if is_clipped(other) and limit < own.peak else None for limit, own, other in sides]
