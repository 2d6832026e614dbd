"""The reranker's two networks, and the score of a path as a function that gradients pass through."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from byear.melody.intervals import FEATURES
from byear.melody.reranking import viterbi
from byear.melody.reranking.vectors import STRIDE_FRAMES
from byear.melody.tune import CANDIDATES, OCTAVE_STEPS

_CONTEXT_COLUMNS = 21
_FIRST_KERNEL = torch.tensor([0.03, 0.02, 0.015, 0.01, 0.007, 0.004])
"""The Fourier terms of the similarity of two pitches before any training: enough to find the right path."""
_TURNS = torch.arange(1, viterbi.HARMONICS + 1)[:, None] * (2 * torch.pi / OCTAVE_STEPS)
_MOVE_SCALES = -torch.tensor([0.5, 0.5, 0.5, 1, 1, 2])[:, None]


class Tower(nn.Module):
    """Dilated convolutions over what is the same in every key.

    They give a frame's contour vector and the scores of its moves outright. Its pitch vector has to turn with
    the key, so there they give only a complex gain for each Fourier term of each pitch that the frame holds.
    """

    def __init__(
        self, *, candidates: int, width: int, dilations: tuple[int, ...], moves: list[float]
    ) -> None:
        super().__init__()
        self.candidates, self.sources = candidates, STRIDE_FRAMES * candidates + 1
        self.first = _layer(STRIDE_FRAMES * (FEATURES + 6 * candidates), width, 1)
        self.blocks = nn.ModuleList(_layer(width, width, dilation) for dilation in dilations)
        self.sizes = [viterbi.CONTOUR.stop, len(moves), *2 * [self.sources * viterbi.HARMONICS]]
        self.last = nn.Conv2d(width, sum(self.sizes), 1)
        with torch.no_grad():
            self.last.weight *= 0.1
            bias = self.last.bias.zero_().split(self.sizes)
            bias[1].copy_(torch.tensor(moves))
            bias[2][: -viterbi.HARMONICS] = 1

    def forward(self, intervals: Tensor, classes: Tensor, weights: Tensor) -> Tensor:
        batch, columns = intervals.shape[0], intervals.shape[1] // STRIDE_FRAMES

        def by_column(frames: Tensor) -> Tensor:
            """Time goes last, since the steps below are quick only along long rows."""
            return frames[:, : columns * STRIDE_FRAMES].reshape(batch, columns, -1).transpose(1, 2)

        # From here on: (batch, frames of a column, candidates, Fourier terms, columns).
        shape = (batch, STRIDE_FRAMES, self.candidates, 1, columns)
        angles, weights = (
            by_column(classes.float()).reshape(shape) * _TURNS,
            by_column(weights).reshape(shape),
        )
        own = (angles.cos(), angles.sin())
        weighted = [part * weights for part in own]
        context = [_around(part.sum((1, 2), keepdim=True)) for part in weighted]
        # How each candidate lies to the pitches around it, and to the likeliest one.
        related = [*_relation(own, context), *_relation(own, [part[:, :, :1] for part in own])[:2]]
        related = torch.cat([weights, torch.cat(related, dim=3) * weights.sqrt()], dim=3)
        hidden = torch.cat([by_column(intervals), related.reshape(batch, -1, columns)], dim=1)[:, :, None]
        if self.training:
            hidden = hidden.contiguous(memory_format=torch.channels_last)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            hidden = self.first(hidden)
            for block in self.blocks:
                hidden = hidden + block(hidden)
            hidden = self.last(hidden)
        contour, moves, *gains = hidden.squeeze(2).float().contiguous().split(self.sizes, dim=1)
        shape = (batch, -1, viterbi.HARMONICS, columns)
        a, b = (gain.reshape(shape) for gain in gains)
        c, d = (
            torch.cat([part.reshape(shape), mean.reshape(shape)], dim=1)
            for part, mean in zip(weighted, context, strict=True)
        )
        pitch = [part.sum(1) * _FIRST_KERNEL.sqrt()[:, None] for part in (a * c - b * d, a * d + b * c)]
        return torch.cat([0.3 * contour, *pitch, functional.softplus(moves) * _MOVE_SCALES], dim=1).transpose(
            1, 2
        )


def _layer(before: int, after: int, dilation: int) -> nn.Module:
    convolution = nn.Conv2d(before, after, (1, 3), padding=(0, dilation), dilation=(1, dilation), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU())


def _around(values: Tensor) -> Tensor:
    """The running mean along the last axis."""
    running = functional.pad(values, (_CONTEXT_COLUMNS // 2 + 1, _CONTEXT_COLUMNS // 2)).cumsum(4)
    return (running[..., _CONTEXT_COLUMNS:] - running[..., :-_CONTEXT_COLUMNS]) / _CONTEXT_COLUMNS


def _relation(ours: Sequence[Tensor], theirs: Sequence[Tensor]) -> list[Tensor]:
    """The cosine and sine of the interval between two pitches, and their similarity over all the terms."""
    (a, b), (c, d) = ([part[:, :, :, :1] for part in side] for side in (ours, theirs))
    similarity = (ours[0] * theirs[0] + ours[1] * theirs[1]).sum(3, keepdim=True) / 3
    return [a * c + b * d, b * c - a * d, similarity]


def towers() -> tuple[Tower, Tower]:
    """The hum's network runs once in a search and the tunes' for every candidate, so the first is larger."""
    hum = Tower(candidates=1, width=128, dilations=(1, 2, 4, 8), moves=[0.5, 0.5, 1.5, 2, 1, 2.5])
    return hum, Tower(candidates=CANDIDATES, width=96, dilations=(1, 2, 4), moves=[0.5, 0.5, 1.5, 1, 0, 0])


def path_scores(hums: Tensor, tunes: Tensor, which: Tensor, columns: Tensor, keys: Tensor) -> Tensor:
    """What `viterbi.best_paths` scores, (hums, paths). Path `[h, p]` lays hum `h` on the excerpt
    `which[h, p]`, through `columns[h, p]` and `keys[h, p]`."""
    theirs = functional.embedding(which[:, :, None] * tunes.shape[1] + columns, tunes.flatten(0, 1))
    sizes = [viterbi.CONTOUR.stop, viterbi.HARMONICS, viterbi.HARMONICS, 4, 2]
    (contour, a, b, moves, changes), (shape, c, d, passes, entry) = (
        v.split(sizes, 3) for v in (hums[:, None], theirs)
    )
    angles = keys[..., None] * torch.arange(1, viterbi.HARMONICS + 1) * (2 * torch.pi / viterbi.KEYS)
    pitch = angles.cos() * (a * c + b * d) + angles.sin() * (a * d - b * c)
    made = columns.diff().clamp(max=viterbi.SHORTEST_LEAP)[..., None] == torch.tensor([0, 2, 3, 4])
    turn = ((keys.diff() + 1) % viterbi.KEYS - 1).abs()
    changed = torch.stack([turn == 1, turn > 1], dim=3)
    steps = ((moves + passes)[:, :, 1:] * made).sum((2, 3)) + (changes[:, :, 1:] * changed).sum((2, 3))
    return (contour * shape).sum((2, 3)) + pitch.sum((2, 3)) + steps + entry[:, :, 0, 0]


def export(tower: Tower, path: Path) -> None:
    shape = (2, 40, tower.candidates)
    names = ["intervals", "classes", "weights"]
    torch.onnx.export(
        tower.eval(),
        (torch.zeros(*shape[:2], FEATURES), torch.zeros(shape, dtype=torch.int64), torch.zeros(shape)),
        path,
        input_names=names,
        output_names=["vectors"],
        dynamic_axes={name: {0: "batch", 1: "frames"} for name in names}
        | {"vectors": {0: "batch", 1: "pairs"}},
        dynamo=False,
    )
