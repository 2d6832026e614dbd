"""Train the melody salience model.

    python training/salience.py DATA WORK

DATA holds karaoke/ and melodies/pop909-train/. WORK takes the game music, the stems and a checkpoint,
from which an interrupted run goes on. Needs ffmpeg, FluidSynth, and the SoundFonts named in rendering.py.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import onnx
import salience_stems
import torch
from onnxruntime.quantization import CalibrationDataReader, QuantType, quant_pre_process, quantize_static
from salience_mixes import Mixer
from salience_network import BIN_PITCH, BINS, Harmonics, Network, Shipped, with_silence
from torch import Tensor

from byear.melody.salience import spectrograms

MODEL = Path(__file__).parent.parent / "src/byear/models/salience.onnx"
BATCH = 8
_BIN_PITCH = torch.tensor(BIN_PITCH, dtype=torch.float32)
_FOLD = torch.block_diag(torch.eye(36).repeat(5, 1)[:BINS], torch.ones(1, 1))
"""Sums the octaves, and keeps "no melody"."""


def batch(mixer: Mixer) -> tuple[Tensor, ...]:
    """The long and the short spectrograms, true pitch, and each frame's weight in the loss."""
    mixes = [mixer.mix() for _ in range(BATCH)]
    columns = zip(*((*spectrograms(samples), pitch, sure) for samples, pitch, sure in mixes), strict=True)
    return tuple(torch.from_numpy(np.stack(column, dtype=np.float32)) for column in columns)


def loss_of(probability: Tensor, pitch: Tensor, sure: Tensor) -> Tensor:
    """Cross-entropy, half of it blind to the octave, as the search is."""
    target = torch.exp((-0.5 * ((_BIN_PITCH - pitch[..., None]) / 0.25) ** 2).clamp(min=-30))
    sure = sure * ((pitch == 0) | (target.sum(2) > 0.5))
    target = torch.cat([target, (pitch == 0)[..., None]], 2)
    target /= target.sum(2, keepdim=True)
    exact = (target * (probability + 1e-7).log()).sum(2)
    folded = (target @ _FOLD * (probability @ _FOLD + 1e-7).log()).sum(2)
    return -((exact + folded) / 2 * sure).mean()


def train(network: Network, mixer: Mixer, checkpoint: Path, *, steps: int) -> None:
    # Muon takes matrices, so it is given a flat view of each hidden convolution's weights.
    hidden = [p for name, p in network.named_parameters() if p.ndim == 4 and not name.startswith("last")]
    flat = [p.detach().view(len(p), -1) for p in hidden]
    rest = [p for p in network.parameters() if not any(p is weights for weights in hidden)]
    optimisers = [torch.optim.Muon(flat, weight_decay=0.03), torch.optim.AdamW(rest, betas=(0.9, 0.98))]
    parts, first = [network, *optimisers], 0
    if checkpoint.exists():
        first, *states = torch.load(checkpoint, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    harmonics, seen = Harmonics(torch.bfloat16), []
    for step in range(first + 1, steps + 1):
        pace = min(step / 50, 1, (1 - step / steps) / 0.8 + 0.01)
        for optimiser, rate in zip(optimisers, (0.008, 0.003), strict=True):
            optimiser.param_groups[0]["lr"] = rate * pace
        long, short, pitch, sure = batch(mixer)
        heard = harmonics(long, short).contiguous(memory_format=torch.channels_last)
        with torch.autocast("cpu", torch.bfloat16):
            log_odds = network(heard)
        loss = loss_of(with_silence(log_odds), pitch, sure)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        for view, weights in zip(flat, hidden, strict=True):
            view.grad = weights.grad.reshape(view.shape)
        for optimiser in optimisers:
            optimiser.step()
        right = (_BIN_PITCH[log_odds.argmax(2)] - pitch).abs() < 0.6
        seen.append((loss.item(), right[pitch > 0].float().mean().item()))
        if step % 250 == 0 or step == steps:
            mean_loss, accuracy = np.mean(seen[-250:], axis=0)
            print(
                f"{step}: loss {mean_loss:.3f}, pitch {accuracy:.3f}, {time.process_time():.0f} s", flush=True
            )
            torch.save([step, *(part.state_dict() for part in parts)], checkpoint)


class Calibration(CalibrationDataReader):
    """Some training mixes, from which the range of each layer is measured.

    Those without a melody are left out: they drive the last layers so far that the rest would lose precision.
    """

    def __init__(self, mixer: Mixer) -> None:
        self._batches = (batch(mixer) for _ in range(6))

    def get_next(self) -> dict[str, np.ndarray] | None:
        mixes = next(self._batches, None)
        if mixes is None:
            return None
        long, short, pitch, _ = (column.numpy() for column in mixes)
        tuneful = (pitch > 0).mean(axis=1) > 0.5
        return {"long": long[tuneful], "short": short[tuneful]}


def export(network: Network, mixer: Mixer, work: Path, out: Path) -> None:
    """Write the model with 8-bit layers, which run over twice as fast."""
    traced = work / "salience-float.onnx"
    torch.onnx.export(
        Shipped(network).eval(),
        batch(mixer)[:2],
        traced,
        input_names=["long", "short"],
        output_names=["probability"],
        dynamic_axes={name: {0: "batch", 1: "frames"} for name in ("long", "short", "probability")},
        dynamo=False,
    )
    quant_pre_process(traced, traced, skip_symbolic_shape=True)
    layers = ("Conv", "Relu", "Add", "MatMul", "MaxPool", "Reshape", "Transpose")
    quantised = [
        node.name
        for node in onnx.load(traced).graph.node
        if (node.name.startswith("/network") and node.op_type in layers)
        or (node.name.startswith("/harmonics") and node.op_type in ("Gather", "Reshape"))
    ]
    quantize_static(
        traced,
        out,
        Calibration(mixer),
        nodes_to_quantize=quantised,
        activation_type=QuantType.QUInt8,
        per_channel=True,
        reduce_range=True,  # 7-bit weights: full ones overflow on x86 processors without VNNI
        extra_options={"ForceQuantizeNoInputCheck": True},
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--steps", type=int, default=13000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=MODEL)
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)
    salience_stems.build(args.data, args.work / "debs", args.work / "stems", args.seed)
    network, mixer = Network(), Mixer(args.work / "stems", np.random.default_rng([args.seed, 0]))
    train(network, mixer, args.work / "salience.pt", steps=args.steps)
    export(network, mixer, args.work, args.out)


if __name__ == "__main__":
    main()
