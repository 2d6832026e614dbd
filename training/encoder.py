"""Train the encoder of melody windows on simulated hums, and the k-means lists that its vectors are kept in.

    python training/encoder.py DATA WORK

A window of a hum should lie nearer to the same window of its tune than to a thousand others (InfoNCE). The
tune is a MIDI melody or, as often, a simulated recording. Writes src/byear/models/encoder.onnx.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from hums import Random, example, hummed, read_songs, varied
from torch import Tensor, nn
from torch.nn import functional

from byear.arrays import FloatArray, Notes
from byear.melody.windows import FEATURES, STRIDE_FRAMES, WINDOW_FRAMES, hum_features, tune_features

MODELS = Path(__file__).resolve().parent.parent / "src/byear/models"
DIMENSIONS = 64
LISTS = 4096
BATCH = 768
DRAWS = 30
"""Windows drawn from each simulated hum."""
OVERHANG = 12
"""How far a window may reach past either end of a hum or a tune."""


class Encoder(nn.Module):
    """Three convolutions along time, which neighbouring windows share, then two dense layers for a window."""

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
            nn.Linear(384, DIMENSIONS),
        )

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


def excerpt(songs: list[Notes], rng: Random) -> tuple[int, Notes]:
    """Half a minute of a song. Long songs are drawn more often, though less than in proportion."""
    while len(songs[number := int(rng.integers(len(songs)))]) < rng.uniform(-200, 600):
        pass
    song = varied(songs[number], rng)
    starts = song["start_seconds"][song["part"] == 0]
    begin = rng.choice(starts[starts <= max(starts[0], starts[-1] - 25)])
    song = song[(song["start_seconds"] >= begin) & (song["start_seconds"] < begin + 28)]
    for field in ("start_seconds", "end_seconds"):
        song[field] -= begin
    return number, song


def pairs(songs: list[Notes], rng: Random) -> tuple[int, FloatArray, FloatArray]:
    """A song's number, and `DRAWS` windows of a hum of it with the same windows of its tune."""
    while True:
        number, song = excerpt(songs, rng)
        if np.sum(song["part"] == 0) < 16 or not (known := example(song, rng, heard=rng.random() < 0.55)):
            continue
        tempo = np.exp(rng.normal(0, 0.15))
        if not (sung := hummed(known.melody, rng, tempo=tempo)) or len(sung[0]) < 50:
            continue
        hum, source = sung
        # A search tries several tempos, so the one that counts is near the hum's own, rests and all.
        place = np.interp(source, known.tune.seconds(np.arange(len(known.tune))), np.arange(len(known.tune)))
        pace = np.clip(np.median(place[20:] - place[:-20]) / 20, 0.5, 2) * np.exp(rng.uniform(-0.09, 0.09))
        query, track = hum_features(hum, tempo=pace), tune_features(known.tune)
        half = WINDOW_FRAMES // 2
        if len(query) < 2 * (half - OVERHANG) + 4:
            continue
        centres = rng.integers(half - OVERHANG, len(query) - half + OVERHANG, DRAWS)
        around = (centres[:, None] + np.arange(-20, 21, 5)) / pace
        there = np.rint(np.interp(around, np.arange(len(place)), place).mean(axis=1)).astype(int)
        there = (there + rng.integers(-2, 3, DRAWS)).clip(0, len(track))
        frames = np.arange(WINDOW_FRAMES)
        ours = np.pad(query, ((half, half), (0, 0)))[centres[:, None] + frames]
        theirs = np.pad(track, ((half, half), (0, 0)))[there[:, None] + frames]
        for window in ours[: DRAWS // 5]:  # a hum that begins or ends inside the window
            cut = rng.integers(1, 22)
            window[slice(0, cut) if rng.random() < 0.5 else slice(-cut, None)] = 0
        order = rng.permutation(DRAWS)
        return number, ours[order], theirs[order]


def batches(songs: list[Notes], rng: Random) -> Iterator[tuple[Tensor, Tensor]]:
    """Song numbers (batch,), and windows (2 * batch, frames, features): the hums', then the tunes'."""
    windows = torch.empty(DRAWS, 2, BATCH, WINDOW_FRAMES, FEATURES, dtype=torch.bfloat16)
    numbers = torch.empty(BATCH, dtype=torch.int64)
    while True:
        for item in range(BATCH):
            numbers[item], ours, theirs = pairs(songs, rng)
            windows[:, 0, item], windows[:, 1, item] = torch.from_numpy(ours), torch.from_numpy(theirs)
        for draw in windows:
            yield numbers, draw.flatten(0, 1)


def train(encoder: Encoder, data: Iterator[tuple[Tensor, Tensor]], steps: int, checkpoint: Path) -> None:
    sharpness = nn.Parameter(torch.tensor(2.7))
    groups = [{"params": encoder.parameters()}, {"params": [sharpness], "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 5e-3, total_steps=steps, pct_start=0.06, anneal_strategy="linear"
    )
    truth, losses = torch.arange(BATCH), []
    for step in range(1, steps + 1):
        numbers, windows = next(data)
        with torch.autocast("cpu", torch.bfloat16):
            hums, tunes = encoder(windows).chunk(2)
        same_song = (numbers[:, None] == numbers).fill_diagonal_(False)
        logits = ((hums * sharpness.exp()) @ tunes.T).masked_fill(same_song, -30)
        loss = functional.cross_entropy(logits, truth)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 100 == 0:
            print(f"step {step}: loss {np.mean(losses[-100:]):.3f}", flush=True)
            torch.save(encoder.state_dict(), checkpoint)


@torch.no_grad()
def cluster(encoder: Encoder, data: Iterator[tuple[Tensor, Tensor]]) -> Tensor:
    """Spherical k-means over the windows of tunes."""
    with torch.autocast("cpu", torch.bfloat16):
        vectors = torch.cat([encoder(next(data)[1][BATCH:]) for _ in range(40 * LISTS // BATCH)])
    centroids = vectors[torch.randperm(len(vectors))[:LISTS]]
    for _ in range(8):
        nearest = torch.from_numpy(
            np.concatenate([(part @ centroids.T).numpy().argmax(1) for part in vectors.split(256)])
        )
        centroids = functional.normalize((0.01 * centroids).index_add_(0, nearest, vectors))
    return centroids


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "data", type=Path, help="the folder that holds melodies/essen and melodies/pop909-train"
    )
    parser.add_argument("work", type=Path, help="a folder for the checkpoint")
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(args.seed)
    data = batches(read_songs(args.data), np.random.default_rng(args.seed))
    encoder = Encoder().to(memory_format=torch.channels_last)
    args.work.mkdir(parents=True, exist_ok=True)
    train(encoder, data, args.steps, args.work / "encoder.pt")
    export(encoder.eval(), cluster(encoder, data))


def export(encoder: Encoder, centroids: Tensor) -> None:
    torch.onnx.export(
        Shipped(encoder, centroids).eval(),
        (torch.zeros(80, FEATURES), torch.tensor([0, 8]), torch.tensor(2)),
        MODELS / "encoder.onnx",
        input_names=["features", "starts", "probes"],
        output_names=["vectors", "lists"],
        dynamic_axes={"features": [0], "starts": [0], "vectors": [0], "lists": [0, 1]},
        dynamo=False,
    )


if __name__ == "__main__":
    main()
