"""The timbre network, and its training to imitate the teacher.

Banks of filters slide over the mel spectrogram and keep their strongest response at any pitch. Three
convolutions follow them in time, and a small perceptron reads the mean and peak of both.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numba
import numpy as np
import torch
from timbre_labels import STEPS_PER_BEL, Labels
from torch import Tensor, nn
from torch.nn import functional

from byear.timbre.spectra import BANDS, PATCH_FRAMES

BANKS = ((48, 7, 38), (16, 7, 66), (32, 64, 1))
"""Filters, frames, bands."""
STRIDE = 2
WIDTH = 128
BATCH = 32
TEACHER_FEATURES, TEACHER_UNITS = 256, 200


@numba.njit(fastmath=True)
def _sum_windows(bels: np.ndarray, band: np.ndarray, weight: np.ndarray, total: np.ndarray) -> None:
    """Adds to each filter's `total` the windows at which it peaked, weighted. Windows are (frames, bands)."""
    filters, frames, bands = total.shape
    for item in range(len(bels)):
        across = np.ascontiguousarray(bels[item].T)
        for step in range(band.shape[1]):
            for number in range(filters):
                low, scale = band[item, step, number], weight[item, step, number]
                if bands == 1:
                    history, sums = across[low, STRIDE * step :], total[number].ravel()
                    for frame in range(frames):
                        sums[frame] += scale * history[frame]
                else:
                    for frame in range(frames):
                        spectrum, sums = bels[item, STRIDE * step + frame, low:], total[number, frame]
                        for place in range(bands):
                            sums[place] += scale * spectrum[place]


class _Peak(torch.autograd.Function):
    """A convolution's maximum over frequency. Its gradient is so sparse that it pays to sum it by hand."""

    @staticmethod
    def forward(ctx: Any, bels: Tensor, filters: Tensor) -> Tensor:
        count, frames, bands = filters.shape
        coarse, kernel = bels.bfloat16(), filters.bfloat16()
        peaks = []
        for few in coarse.split(4):  # so that the responses stay in the cache
            if bands == 1:
                histories = few.mT.contiguous().unfold(2, frames, STRIDE).transpose(1, 2).contiguous()
                response = (histories @ kernel[..., 0].T).permute(0, 3, 1, 2)
            else:
                windows = few.unfold(2, bands, 1).contiguous().permute(0, 3, 1, 2)
                response = functional.conv2d(windows, kernel.mT[..., None], stride=(STRIDE, 1))
            peaks.append(functional.max_pool2d(response, (1, response.shape[3]), return_indices=True))
        peak, place = (torch.cat(parts)[..., 0].mT.contiguous() for parts in zip(*peaks, strict=True))
        ctx.bels, ctx.band, ctx.shape = bels, place % (BANDS - bands + 1), (count, frames, bands)
        return peak.float()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        total = torch.zeros(ctx.shape)
        _sum_windows(ctx.bels.numpy(), ctx.band.numpy(), gradient.contiguous().numpy(), total.numpy())
        return None, total


class Bank(nn.Module):
    def __init__(self, filters: int, frames: int, bands: int) -> None:
        super().__init__()
        self.frames, self.bands = frames, bands
        self.weight = nn.Parameter(0.3 * torch.randn(filters, frames * bands) / (frames * bands) ** 0.5)

    def forward(self, bels: Tensor) -> Tensor:
        """From (n, frames, BANDS) to (n, frames / STRIDE, filters)."""
        padded = functional.pad(bels, (0, 0, (self.frames - 1) // 2, self.frames // 2))
        filters = self.weight.view(-1, self.frames, self.bands)
        if self.training:
            return _Peak.apply(padded, filters)
        # With frequency before time, onnxruntime's maximum runs over whole rows.
        return (
            functional.conv2d(
                padded.transpose(1, 2)[:, None], filters.transpose(1, 2)[:, None], stride=(1, STRIDE)
            )
            .amax(2)
            .transpose(1, 2)
        )


class Dense(nn.Module):
    """A convolution over `frames` steps of time, normalised and rectified, as one matrix product."""

    def __init__(self, inputs: int, *, frames: int, stride: int = 1) -> None:
        super().__init__()
        self.frames, self.stride = frames, stride
        self.linear, self.norm = nn.Linear(inputs * frames, WIDTH, bias=False), nn.BatchNorm1d(WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        steps = x.shape[1]
        x = functional.pad(x, (0, 0, 1, 1))
        y = self.linear(torch.cat([x[:, lag : lag + steps : self.stride] for lag in range(self.frames)], 2))
        return self.norm(y.flatten(0, 1)).relu().view(-1, *y.shape[1:])


class Student(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        filters = sum(bank[0] for bank in BANKS)
        self.banks, self.norm = nn.ModuleList(Bank(*bank) for bank in BANKS), nn.BatchNorm1d(filters)
        self.first = Dense(filters, frames=4, stride=2)
        self.blocks = nn.ModuleList(Dense(WIDTH, frames=3) for _ in range(2))
        self.hint = nn.Linear(filters + WIDTH, TEACHER_FEATURES)
        pooled = 2 * (filters + WIDTH)
        self.pooled_norm, self.direct = nn.BatchNorm1d(pooled), nn.Linear(pooled, TEACHER_UNITS)
        self.bend = nn.Sequential(nn.Linear(pooled, 128), nn.ReLU(), nn.Linear(128, TEACHER_UNITS))

    def forward(self, bels: Tensor) -> tuple[Tensor, Tensor]:
        """The teacher's features along the patch and its hidden units, both standardised."""
        peaks = torch.cat([bank((bels - 2.2) / 1.2) for bank in self.banks], 2)
        with torch.autocast("cpu", enabled=self.training):
            peaks = self.norm(peaks.flatten(0, 1)).view(-1, *peaks.shape[1:])
            x = self.first(peaks.bfloat16() if self.training else peaks)
            for block in self.blocks:
                x = x + block(x)
            along = torch.cat([x, (peaks[:, 0::2] + peaks[:, 1::2]).to(x.dtype) / 2], 2)
            hint = self.hint(along)
        pooled = self.pooled_norm(torch.cat([along.float().mean(1), x.amax(1), peaks.amax(1)], 1))
        return hint.float(), self.direct(pooled) + self.bend(pooled)


class Targets:
    """Standardises the teacher's outputs."""

    def __init__(self, labels: Labels) -> None:
        features = labels.features.float().flatten(0, 1)
        self.feature_mean, spread = features.mean(0), features.std(0)
        self.feature_scale = spread + 0.3 * spread.mean()
        self.hidden_mean, self.hidden_scale = labels.hidden.mean(0), labels.hidden.var(0).mean().sqrt()

    def errors(self, student: Student, labels: Labels, picks: Tensor) -> tuple[Tensor, Tensor]:
        """The student's mean squared error in the features, and in the hidden units."""
        features, hidden = student(labels.patches[picks] / STEPS_PER_BEL)
        return (
            functional.mse_loss(features, (labels.features[picks] - self.feature_mean) / self.feature_scale),
            functional.mse_loss(hidden, (labels.hidden[picks] - self.hidden_mean) / self.hidden_scale),
        )


def train(shards: Sequence[Labels], held_out: Labels, targets: Targets, *, steps: int, seed: int) -> Student:
    torch.manual_seed(seed)
    student = Student()
    matrices = [p for p in student.parameters() if p.ndim == 2]
    optimisers = (
        torch.optim.Muon(matrices, lr=0.012, momentum=0.9, weight_decay=0.03),
        torch.optim.AdamW(
            [p for p in student.parameters() if p.ndim == 1], lr=2e-3, weight_decay=0, fused=True
        ),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(o, lambda step: min((step + 1) / 30, 1 - step / steps))
        for o in optimisers
    ]
    for step in range(steps):
        shard = shards[step % len(shards)]
        sum(targets.errors(student, shard, torch.randint(len(shard.hidden), (BATCH,)))).backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        if (step + 1) % 1000 == 0 or step + 1 == steps:
            with torch.no_grad():
                checks = [targets.errors(student.eval(), held_out, few) for few in torch.arange(512).split(8)]
            print(f"step {step + 1}: held-out errors", torch.tensor(checks).mean(0).tolist(), flush=True)
            student.train()
    return student.eval()


class _Shipped(nn.Module):
    """From patches to the rectified hidden units, on the teacher's scale."""

    def __init__(self, student: Student, targets: Targets) -> None:
        super().__init__()
        self.student, self.mean, self.scale = student, targets.hidden_mean, targets.hidden_scale

    def forward(self, bels: Tensor) -> Tensor:
        return (self.student(bels)[1] * self.scale + self.mean).relu()


def export(student: Student, targets: Targets, path: Path) -> None:
    torch.onnx.export(
        _Shipped(student, targets).eval(),
        (torch.zeros(2, PATCH_FRAMES, BANDS),),
        path,
        input_names=["bels"],
        output_names=["units"],
        dynamic_axes={"bels": {0: "patches"}, "units": {0: "patches"}},
        dynamo=False,
    )
