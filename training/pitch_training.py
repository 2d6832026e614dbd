"""Fitting and exporting a pitch network (pitch_network.py)."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import descent
import numpy as np
import onnx
import torch
from onnxruntime.quantization import CalibrationDataReader, QuantType, quant_pre_process, quantize_static
from pitch_network import Network, with_silence
from torch import Tensor, nn

from byear.arrays import FloatArray
from byear.melody.extraction.scale import OCTAVE_BINS

BATCH = 8
_TARGET_SEMITONES = 0.25
"""The standard deviation of the bump that stands for a true pitch."""


class Example(NamedTuple):
    levels: FloatArray
    """The network's input, (frames, bands)."""
    pitch: FloatArray
    """(lines, frames): the true pitch of each line that may be followed, and 0 where it is silent."""
    share: FloatArray
    """(lines,): how the probability is shared among the lines that sound."""
    weight: FloatArray
    """(frames,): how much each frame counts in the loss."""


def log_odds(network: Network, levels: FloatArray) -> Tensor:
    """The network's answer to a batch, computed in bfloat16."""
    with torch.autocast("cpu", torch.bfloat16):
        return network(torch.from_numpy(levels).bfloat16())


def fit(
    network: Network, examples: Callable[[int], list[Example]], checkpoint: Path, *, steps: int, folded: float
) -> None:
    """Train on `examples(step)`, going on from `checkpoint` if it is there.

    The share `folded` of the cross-entropy is blind to the octave.
    """
    hidden = [p for name, p in network.named_parameters() if p.ndim == 4 and not name.startswith("last")]
    optimisers = descent.optimisers(
        network, hidden, muon={"lr": 0.006, "weight_decay": 0.03}, adam={"lr": 0.003, "betas": (0.9, 0.98)}
    )

    def loss(step: int) -> Tensor:
        batch = Example(*(np.stack(column, dtype=np.float32) for column in zip(*examples(step), strict=True)))
        return _loss(with_silence(log_odds(network, batch.levels)), batch, network.scale.bin_pitch, folded)

    descent.descend(network, optimisers, loss, checkpoint, steps=steps, longest_gradient=2)


def _loss(probability: Tensor, batch: Example, bin_pitch: FloatArray, folded: float) -> Tensor:
    _, pitch, share, weight = map(torch.from_numpy, batch)
    away = (torch.from_numpy(bin_pitch) - pitch[..., None]) / _TARGET_SEMITONES
    bumps = (torch.exp((-0.5 * away**2).clamp(min=-30)) * share[..., None, None]).sum(1)
    silent = (pitch == 0).all(1)
    weight = weight * (silent | (bumps.sum(2) > 0.1))  # a pitch off the scale teaches nothing
    target = torch.cat([bumps, silent[..., None]], 2)
    target /= target.sum(2, keepdim=True)
    fold = torch.block_diag(torch.eye(OCTAVE_BINS)[np.arange(len(bin_pitch)) % OCTAVE_BINS], torch.ones(1, 1))
    exact = (target * (probability + 1e-7).log()).sum(2)
    by_class = (target @ fold * (probability @ fold + 1e-7).log()).sum(2)
    return -(torch.lerp(exact, by_class, folded) * weight).mean()


class _Shipped(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, levels: Tensor) -> Tensor:
        return with_silence(self.network(levels))[:, :, :-1]


class _Calibration(CalibrationDataReader):
    """Some examples, from which the range of each layer is measured.

    Those with little pitch are left out: they drive the last layers so far that the rest lose precision.
    """

    def __init__(self, examples: Iterable[Example]) -> None:
        self._inputs = ({"levels": one.levels[None]} for one in examples if (one.pitch[0] > 0).mean() > 0.5)

    def get_next(self) -> dict[str, FloatArray] | None:
        return next(self._inputs, None)


def export(network: Network, examples: list[Example], work: Path, out: Path) -> None:
    """Write the model with 8-bit layers, which run over twice as fast."""
    traced = work / f"{out.stem}-float.onnx"
    torch.onnx.export(
        _Shipped(network).eval(),
        (torch.from_numpy(examples[0].levels[None]),),
        traced,
        input_names=["levels"],
        output_names=["probability"],
        dynamic_axes={name: {0: "batch", 1: "frames"} for name in ("levels", "probability")},
        dynamo=False,
    )
    quant_pre_process(traced, traced, skip_symbolic_shape=True)
    layers = ("Conv", "Relu", "Add", "MatMul", "MaxPool", "Reshape", "Transpose")
    quantised = [
        node.name
        for node in onnx.load(traced).graph.node
        if (node.name.startswith("/network") and node.op_type in layers)
        or (node.name.startswith("/network/stack") and node.op_type == "Gather")
    ]
    quantize_static(
        traced,
        out,
        _Calibration(examples),
        nodes_to_quantize=quantised,
        activation_type=QuantType.QUInt8,
        per_channel=True,
        reduce_range=True,  # 7-bit weights: full ones overflow on x86 processors without VNNI
        extra_options={"ForceQuantizeNoInputCheck": True},
    )
