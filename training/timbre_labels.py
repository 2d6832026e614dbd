"""Patches of produced music with the teacher's outputs for them, kept on disk as they are costly."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from timbre_music import Studio
from timbre_teacher import Teacher
from torch import Tensor
from torch.nn import functional

from byear.timbre import spectra

BATCH = 16
SHARD = 2048
POOL = 4
"""The teacher's features are averaged over this many frames."""
STEPS_PER_BEL = 32
"""Patches are kept as bytes."""


@dataclass(frozen=True)
class Labels:
    patches: Tensor
    """uint8, shape (n, PATCH_FRAMES, BANDS)."""
    features: Tensor
    """float16, shape (n, steps, 256): what the teacher's layers saw along the patch."""
    hidden: Tensor
    """float32, shape (n, 200)."""


def _patch(studio: Studio, rng: np.random.Generator) -> np.ndarray:
    """A production through a random equaliser, at a random level."""
    power = spectra.mel_power(studio.produce((spectra.PATCH_FRAMES + 1) * spectra.HOP))
    curve = np.interp(np.linspace(0, 7, spectra.BANDS), np.arange(8), rng.normal(0, rng.uniform(0, 0.5), 8))
    power *= (10**curve).astype(np.float32)
    power *= spectra.LEVEL * 10 ** rng.normal(-0.1, 0.45) / (power.mean() + 1e-12)
    return (spectra.compress(power) * STEPS_PER_BEL).round().clip(0, 255).astype(np.uint8)


def label(sources: Path, path: Path, *, seed: int, held_out: bool) -> None:
    """Write one shard of SHARD labelled patches to `path`, unless it is there."""
    if path.exists():
        return
    studio, teacher, rng = (
        Studio(sources, seed=seed, held_out=held_out),
        Teacher(),
        np.random.default_rng([seed, 1]),
    )
    patches = torch.from_numpy(np.stack([_patch(studio, rng) for _ in range(SHARD)]))
    features, hidden = [], []
    for batch in patches.split(BATCH):
        along, units = teacher(batch / STEPS_PER_BEL)
        features.append(functional.avg_pool1d(along.mT, POOL, ceil_mode=True).mT.half())
        hidden.append(units)
    unfinished = path.with_suffix(".part.npz")
    np.savez(unfinished, patches=patches, features=torch.cat(features), hidden=torch.cat(hidden))
    unfinished.rename(path)


def read(path: Path) -> Labels:
    with np.load(path) as shard:
        return Labels(**{name: torch.from_numpy(array) for name, array in shard.items()})
