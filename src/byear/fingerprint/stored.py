"""What the catalog keeps of a recording for `identify` and `duplicates`."""

from typing import NamedTuple, Self

import numpy as np

from byear.arrays import IntArray
from byear.fingerprint.bands import BANDS
from byear.fingerprint.record import WORD


class Stored(NamedTuple):
    words: IntArray
    """The fingerprint: see `record`."""
    bands: IntArray
    """See `bands`. Only `duplicates` reads them, so they aren't in the index."""

    def to_bytes(self) -> bytes:
        return len(self.words).to_bytes(4, "little") + self.words.tobytes() + self.bands.tobytes()

    @classmethod
    def from_bytes(cls, features: bytes) -> Self:
        """Views of `features`. Empty ones give no words and no rows."""
        words = np.frombuffer(body := memoryview(features)[4:], WORD, int.from_bytes(features[:4], "little"))
        return cls(words, np.frombuffer(body[words.nbytes :], np.uint8).reshape(-1, BANDS))
