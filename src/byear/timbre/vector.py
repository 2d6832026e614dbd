"""The sound vector: statistics of a recording's excerpts, projected to 128 dimensions."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from byear.arrays import FloatArray
from byear.timbre import spectra, statistics
from byear.timbre.neighbours import unit


@cache
def _fusion() -> tuple[FloatArray, FloatArray]:
    with files("byear").joinpath("models", "timbre.npz").open("rb") as file, np.load(file) as arrays:
        return arrays["centre"], arrays["projection"].astype(np.float32)


def describe(excerpts: Sequence[FloatArray]) -> FloatArray:
    """The vector of a recording, from what `Excerpts` picked."""
    power = np.stack([spectra.mel_power(excerpt) for excerpt in excerpts])
    bels = spectra.compress(power * (spectra.LEVEL / power.mean()))
    measures = np.concatenate(
        [statistics.timbre(bels), statistics.rhythm(bels), statistics.harmony(excerpts)]
    )
    centre, projection = _fusion()
    return unit((measures - centre) @ projection)
