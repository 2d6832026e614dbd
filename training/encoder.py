"""Train the encoder of melody windows, and the k-means lists that its vectors are kept in.

    python training/encoder.py DATA WORK

A window of a hum should lie nearer to the same window of its tune than to a thousand others (InfoNCE). Run it
after training/salience.py. Writes encoder.onnx, and keeps the pairs and a checkpoint in WORK.
"""

from collections.abc import Iterator
from pathlib import Path

import descent
import numpy as np
import torch
from hums import Random
from queries import Pair, read_pairs
from songs import passages, read_songs
from torch import Tensor, nn
from torch.nn import functional

from byear.arrays import FloatArray
from byear.melody.encoder import DIMENSIONS, FIRST_CENTRE, LISTS
from byear.melody.intervals import FEATURES, STRIDE_FRAMES, WINDOW_FRAMES, hum_features, tune_features
from byear.melody.retrieval.excerpts import cut
from byear.melody.tune import Tune, join

_CONTEXT_FRAMES = 22
"""How far each way a frame's features depend on its neighbours."""
BATCH = 1024
DRAWS = 16
"""Windows drawn from each pair."""
UNHUMMED = 256
"""More windows for each batch, of what people seldom hum, so that it seldom comes near a hum."""


class Encoder(nn.Module):
    """Three convolutions along time, which neighbouring windows share, then dense layers for a window."""

    SPAN = 11
    """The columns of the convolutions' output that one window covers."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after, size, stride in ((FEATURES, 96, 4, 2), (96, 128, 3, 2), (128, 96, 3, 1)):
            layers += [
                nn.Conv2d(before, after, (1, size), (1, stride), bias=False),
                nn.BatchNorm2d(after),
                nn.ReLU(),
            ]
        self.along = nn.Sequential(*layers)
        self.across = nn.Sequential(
            nn.Linear(self.SPAN * 96, 384, bias=False),
            nn.BatchNorm1d(384),
            nn.ReLU(),
            nn.Linear(384, 256, bias=False),
            nn.BatchNorm1d(256),
            nn.ReLU(),
            nn.Linear(256, DIMENSIONS),
        )
        self.sharpness = nn.Parameter(torch.tensor(2.7))

    def columns(self, features: Tensor) -> Tensor:
        """(batch, frames, features) to (batch, columns, channels)."""
        return self.along(features.unsqueeze(1).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).squeeze(1)

    def forward(self, windows: Tensor) -> Tensor:
        return functional.normalize(self.across(self.columns(windows).flatten(1)).float())


class Shipped(nn.Module):
    """From a whole sequence and its windows' first frames to their vectors and their nearest lists."""

    def __init__(self, encoder: Encoder, centroids: Tensor) -> None:
        super().__init__()
        self.encoder = encoder
        self.register_buffer("centroids", centroids.T.contiguous())

    def forward(self, features: Tensor, starts: Tensor, probes: Tensor) -> tuple[Tensor, Tensor]:
        columns = self.encoder.columns(features.unsqueeze(0))[0]
        windows = columns[(starts // STRIDE_FRAMES).unsqueeze(1) + torch.arange(Encoder.SPAN)]
        vectors = functional.normalize(self.encoder.across(windows.flatten(1)))
        return vectors, torch.topk(vectors @ self.centroids, probes).indices


def windows_of(one: Pair, rng: Random) -> tuple[FloatArray, FloatArray]:
    """`DRAWS` windows of a hum, and the same windows of its tune."""
    # A search tries several tempos, so the one that counts is near the hum's own, rests and all.
    place, half = one.place, WINDOW_FRAMES // 2
    pace = np.clip(np.median(place[20:] - place[:-20]) / 20, 0.5, 2) * np.exp(rng.uniform(-0.09, 0.09))
    query, track = hum_features(one.hum, tempo=pace), tune_features(one.tune)
    centres = rng.integers(FIRST_CENTRE, len(query) - FIRST_CENTRE, DRAWS)
    around = (centres[:, None] + np.arange(-20, 21, 5)) / pace
    there = np.rint(np.interp(around, np.arange(len(place)), place).mean(axis=1)).astype(int)
    there = (there + rng.integers(-2, 3, DRAWS)).clip(0, len(track))
    frames = np.arange(WINDOW_FRAMES)
    ours = np.pad(query, ((half, half), (0, 0)))[centres[:, None] + frames]
    theirs = np.pad(track, ((half, half), (0, 0)))[there[:, None] + frames]
    for window in rng.integers(DRAWS, size=DRAWS // 5):  # a hum that begins or ends inside the window
        blank = rng.integers(1, 22)
        ours[window, slice(0, blank) if rng.random() < 0.5 else slice(-blank, None)] = 0
    return ours, theirs


def batches(stock: list[Pair], backings: Tune, rng: Random) -> Iterator[tuple[Tensor, Tensor]]:
    """Song numbers (batch,), and windows (count, frames, features): the hums', the tunes', the backings'."""
    windows = torch.empty(DRAWS, 2, BATCH, WINDOW_FRAMES, FEATURES, dtype=torch.bfloat16)
    while True:
        drawn = [stock[i] for i in rng.choice(len(stock), BATCH, replace=False)]
        for item, one in enumerate(drawn):
            windows[:, 0, item], windows[:, 1, item] = map(torch.from_numpy, windows_of(one, rng))
        numbers = torch.tensor([one.song for one in drawn])
        for batch in windows:
            others = cut(
                backings, **passages(backings, UNHUMMED, rng), width=WINDOW_FRAMES + 2 * _CONTEXT_FRAMES
            )
            features = tune_features(Tune(*vars(others).values(), np.empty(0)))[
                :, _CONTEXT_FRAMES:-_CONTEXT_FRAMES
            ]
            yield numbers, torch.cat([batch.flatten(0, 1), torch.from_numpy(features).bfloat16()])


def train(encoder: Encoder, data: Iterator[tuple[Tensor, Tensor]], checkpoint: Path, *, steps: int) -> None:
    def loss(_: int) -> Tensor:
        numbers, windows = next(data)
        with torch.autocast("cpu", torch.bfloat16):
            hums, tunes = encoder(windows).tensor_split([BATCH])
        same_song = functional.pad((numbers[:, None] == numbers).fill_diagonal_(False), (0, UNHUMMED))
        logits = ((hums * encoder.sharpness.exp()) @ tunes.T).masked_fill(same_song, -30)
        return functional.cross_entropy(logits, torch.arange(BATCH))

    hidden = [weights for weights in encoder.parameters() if weights.ndim > 1][:-1]
    optimisers = descent.optimisers(encoder, hidden, muon=descent.MUON, adam=descent.ADAM)
    descent.descend(encoder, optimisers, loss, checkpoint, steps=steps, longest_gradient=5)


@torch.no_grad()
def cluster(encoder: Encoder, tunes: list[Tune]) -> Tensor:
    """Spherical k-means over the windows of tunes."""
    features = torch.from_numpy(tune_features(join(tunes)))
    starts = torch.randint(len(features) - WINDOW_FRAMES, (30 * LISTS, 1))
    with torch.autocast("cpu", torch.bfloat16):
        vectors = torch.cat(
            [encoder(features[part + torch.arange(WINDOW_FRAMES)]) for part in starts.split(1024)]
        )
    centroids = vectors[torch.randperm(len(vectors))[:LISTS]]
    for _ in range(8):
        nearest = torch.from_numpy(
            np.concatenate([(part @ centroids.T).numpy().argmax(1) for part in vectors.split(256)])
        )
        centroids = functional.normalize((0.01 * centroids).index_add_(0, nearest, vectors))
    return centroids


def export(encoder: Encoder, centroids: Tensor, path: Path) -> None:
    torch.onnx.export(
        Shipped(encoder, centroids).eval(),
        (torch.zeros(80, FEATURES), torch.tensor([0, 8]), torch.tensor(2)),
        path,
        input_names=["features", "starts", "probes"],
        output_names=["vectors", "lists"],
        dynamic_axes={
            "features": {0: "frames"},
            "starts": {0: "windows"},
            "vectors": {0: "windows"},
            "lists": {0: "windows", 1: "probes"},
        },
        dynamo=False,
    )


def main() -> None:
    args = descent.arguments(__doc__, steps=3600)
    stock, rng = read_pairs(args.data, args.work), np.random.default_rng(args.seed)
    encoder = Encoder().to(memory_format=torch.channels_last)
    backings = read_songs(args.data, args.work).backings
    train(encoder, batches(stock, join(backings), rng), args.work / "encoder.pt", steps=args.steps)
    # Much real music has no tune. It takes part, so that none of its lists grows long.
    tunes = [one.tune for one in stock[:LISTS]] + 3 * backings
    export(encoder.eval(), cluster(encoder, tunes), args.out / "encoder.onnx")


if __name__ == "__main__":
    main()
