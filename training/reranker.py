"""Train the reranker's two networks, through the alignment that they steer.

    python training/reranker.py DATA WORK

Each hum of a batch is aligned with every excerpt of it, and its own should score highest (InfoNCE). The
excerpts of a batch are neighbours to the window encoder, as the candidates of a real search are. Run it after
training/encoder.py. Writes reranker_hum.onnx and reranker_tune.onnx, and keeps a checkpoint in WORK.
"""

from collections.abc import Iterator

import descent
import numpy as np
import torch
from hums import Random
from queries import Pair, read_pairs
from reranker_network import Tower, export, path_scores, towers
from songs import passages, read_songs
from torch import Tensor, nn
from torch.nn import functional

from byear.arrays import Array, FloatArray, IntArray
from byear.melody.encoder import encode
from byear.melody.hum import Hum
from byear.melody.intervals import WINDOW_FRAMES, tune_features
from byear.melody.reranking.vectors import excerpt_inputs, hum_inputs
from byear.melody.reranking.viterbi import best_paths
from byear.melody.retrieval.excerpts import Excerpts, cut, width_for
from byear.melody.tune import Tune, join

POOL = 24_000
"""The passages among which a batch's are neighbours."""
BATCH = 32
UNHUMMED = 8
"""More excerpts for each batch, of what people seldom hum, so that it seldom scores high."""
RIVALS = 6
"""The wrong excerpts of each hum that score highest; the rest would add next to nothing to the gradient."""
LENGTHS = (48, 64, 64, 80, 96)
MARGIN = 2.0
"""Nats by which the right excerpt should win, since a library holds more rivals than a batch."""


def crop(one: Pair, frames: int, rng: Random) -> tuple[Hum, float, float]:
    """A stretch of the hum, the frame of the tune at its middle, and its tempo."""
    openings = one.openings[one.openings <= len(one.hum) - frames]
    at = (
        rng.choice(openings)
        if len(openings) and rng.random() < 0.7
        else rng.integers(len(one.hum) - frames + 1)
    )
    place = one.place[at : at + frames]
    # A search finds a tempo between that of the lines, and that of the whole with its fills.
    whole, lines = np.ptp(place), np.diff(place).clip(max=3).sum()
    return (
        one.hum[at : at + frames],
        (place[0] + place[-1]) / 2,
        rng.uniform(min(lines, whole), whole) / frames,
    )


Batch = tuple[IntArray, dict[str, Array], dict[str, Array]]


def batches(stock: list[Pair], backings: Tune, rng: Random) -> Iterator[Batch]:
    """Song numbers, and the input of the two networks."""
    tunes, bounds = join([one.tune for one in stock]), np.cumsum([0, *(len(one.tune) for one in stock)])
    songs = np.array([one.song for one in stock])

    def of_length(frames: int) -> Iterator[Batch]:
        while True:
            which = rng.permutation(len(stock))[:POOL]
            hums, middle, tempo = zip(*(crop(stock[i], frames, rng) for i in which), strict=True)
            first, stop = bounds[which], bounds[which + 1]
            middle, tempo = np.array(middle) + first, np.array(tempo).clip(0.5, 2)
            vectors = encoded(
                cut(tunes, middle=middle, tempo=tempo, first=first, stop=stop, width=WINDOW_FRAMES)
            )
            places = passages(backings, POOL // 4, rng)
            others = cut(backings, **places, width=width_for(frames))
            other_vectors = encoded(cut(backings, **places, width=WINDOW_FRAMES))
            # A search knows the tempo and the position only roughly.
            tempo *= np.exp(rng.normal(0, 0.07, len(which)))
            middle += rng.uniform(-1, 1, len(which)) * tempo * (width_for(frames) - 1.1 * frames) / 2
            excerpts = cut(tunes, middle=middle, tempo=tempo, first=first, stop=stop, width=width_for(frames))
            for group in neighbours(vectors, rng):
                inputs = [hum_inputs(hums[i]) for i in group]
                joined = {name: np.concatenate([one[name] for one in inputs]) for name in inputs[0]}
                nearest = np.argpartition(-other_vectors @ vectors[group].mean(axis=0), UNHUMMED)[:UNHUMMED]
                offered = Excerpts.joined([excerpts[group], others[nearest]])
                yield np.append(songs[which[group]], [-1] * UNHUMMED), joined, excerpt_inputs(offered)

    streams = [of_length(frames) for frames in LENGTHS]
    while True:
        yield from map(next, streams)


def encoded(windows: Excerpts) -> FloatArray:
    vectors = []
    for first in range(0, len(windows), 200):
        features = tune_features(Tune(*vars(windows[first : first + 200]).values(), np.empty(0)))
        vectors.append(encode(np.concatenate(features), np.arange(len(features)) * WINDOW_FRAMES, 1)[0])
    return np.concatenate(vectors)


def neighbours(vectors: FloatArray, rng: Random) -> list[IntArray]:
    """Groups of `BATCH` vectors that lie near each other, each vector in one."""
    left, groups = np.arange(len(vectors)), []
    while len(left) >= BATCH:
        order = np.argpartition(-(vectors @ vectors[left[rng.integers(len(left))]])[left], BATCH - 1)
        groups.append(left[order[:BATCH]])
        left = left[order[BATCH:]]
    return [groups[i] for i in rng.permutation(len(groups))]


def loss_of(hum_tower: Tower, tune_tower: Tower, batch: Batch) -> Tensor:
    songs, *inputs = batch
    hums, tunes = (
        tower(**{name: torch.from_numpy(array) for name, array in arrays.items()})
        for tower, arrays in zip((hum_tower, tune_tower), inputs, strict=True)
    )
    chosen = []
    for own, hum in enumerate(hums.detach().numpy()):
        paths = best_paths(hum, tunes.detach().numpy())
        which = np.append(own, np.argsort(np.where(songs == songs[own], np.inf, -paths.score))[:RIVALS])
        chosen.append((which, paths.column[which], paths.key[which]))
    scores = path_scores(
        hums, tunes, *(torch.from_numpy(np.stack(part)) for part in zip(*chosen, strict=True))
    )
    margins = scores - MARGIN * (torch.arange(1 + RIVALS) == 0)
    loss = functional.cross_entropy(margins, torch.zeros(BATCH, dtype=torch.int64))
    # So that a score means something by itself, in a library too small to show what chance achieves.
    alone = functional.softplus(-margins[:, 0]) + functional.softplus(scores[:, 1:].logsumexp(dim=1))
    return loss + 0.2 * alone.mean()


def main() -> None:
    args = descent.arguments(__doc__, steps=13_000)
    data = batches(
        read_pairs(args.data, args.work),
        join(read_songs(args.data, args.work).backings),
        np.random.default_rng(args.seed),
    )
    both = nn.ModuleList(towers()).to(memory_format=torch.channels_last)
    hidden = [layer[0].weight for tower in both for layer in (tower.first, *tower.blocks)]
    descent.descend(
        both,
        descent.optimisers(both, hidden, muon=descent.MUON, adam=descent.ADAM),
        lambda _: loss_of(*both, next(data)),
        args.work / "reranker.pt",
        steps=args.steps,
        longest_gradient=5,
    )
    for tower, name in zip(both, ("reranker_hum.onnx", "reranker_tune.onnx"), strict=True):
        export(tower, args.out / name)


if __name__ == "__main__":
    main()
