"""Train the model that follows the near voice of a query.

    python training/query_pitch.py DATA WORK

WORK takes the game music, the stems and a checkpoint, from which an interrupted run goes on. Needs what
salience.py needs, and espeak-ng.
"""

import descent
import numpy as np
import pitch_training
import stems
from pitch_network import Network
from pitch_training import BATCH, Example
from query_rooms import KINDS, Rooms

from byear.melody.extraction.query_levels import QUERY_SCALE

_HARMONICS = ((0.5, 1, 2, 3, 4), (0.5, 1, 2, 3, 4, 5, 7), (1, 1.5, 2, 3, 5, 6))
"""Of the long window, the short one, and the long one without its steady part."""


def main() -> None:
    args = descent.arguments(__doc__, steps=6000)
    stems.build(args.data, args.work, KINDS)
    network = Network(QUERY_SCALE, _HARMONICS, coarse=32, dilations=(1, 3, 8))
    rooms = Rooms(args.data, args.work)

    def examples(step: int, count: int = BATCH) -> list[Example]:
        return rooms.examples(count, np.random.default_rng([args.seed, step]))

    pitch_training.fit(network, examples, args.work / "query_pitch.pt", steps=args.steps, folded=0.25)
    pitch_training.export(network, examples(args.steps + 1, 96), args.work, args.out / "query_pitch.onnx")


if __name__ == "__main__":
    main()
