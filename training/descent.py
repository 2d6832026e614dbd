"""What the hum models' training shares: the command line, the optimisers, and the loop with checkpoints."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

MODELS = Path(__file__).resolve().parent.parent / "src/byear/models"
MUON = {"lr": 0.003, "weight_decay": 0.05, "adjust_lr_fn": "match_rms_adamw"}
ADAM = {"lr": 0.003, "weight_decay": 0.01}
_CHECKPOINT_STEPS = 250


def arguments(description: str | None, *, steps: int) -> argparse.Namespace:
    """Read the command line, and set torch up by it."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of the corpora")
    parser.add_argument("work", type=Path, help="a folder for what is made on the way")
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=MODELS, help="the folder to write the model to")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)
    return args


def optimisers(
    model: nn.Module, hidden: Sequence[Tensor], *, muon: dict[str, Any], adam: dict[str, Any]
) -> list[Optimizer]:
    """Muon for the `hidden` layers' weights and Adam for the rest, each with its options."""
    # Muon takes matrices, so it is given a flat view of a convolution's weights, in their order in memory.
    flat = [_flat(weights.detach(), weights) for weights in hidden]

    def pass_gradients(*_: object) -> None:
        for view, weights in zip(flat, hidden, strict=True):
            view.grad = _flat(weights.grad, weights)

    first = torch.optim.Muon(flat, **muon)
    first.register_step_pre_hook(pass_gradients)
    rest = [weights for weights in model.parameters() if not any(weights is one for one in hidden)]
    return [first, torch.optim.AdamW(rest, fused=True, **adam)]


def _flat(values: Tensor, weights: Tensor) -> Tensor:
    return values.permute(weights.dim_order()).flatten(1)


def descend(
    model: nn.Module,
    optimisers: Sequence[Optimizer],
    loss: Callable[[int], Tensor],
    checkpoint: Path,
    *,
    steps: int,
    longest_gradient: float,
) -> None:
    """Minimise `loss(step)`, going on from `checkpoint` if it is there.

    The learning rates hold for half of the steps, and then fall to nearly nothing.
    """
    parts, done, losses = [model, *optimisers], 0, []
    if checkpoint.exists():
        done, *states = torch.load(checkpoint, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    for step in range(done + 1, steps + 1):
        model.zero_grad()
        (value := loss(step)).backward()
        nn.utils.clip_grad_norm_(model.parameters(), longest_gradient)
        pace = min(step / 50, 1, 2 * (1 - step / steps) + 0.01)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * pace
            optimiser.step()
        losses.append(value.item())
        if step % _CHECKPOINT_STEPS == 0 or step == steps:
            recent = np.mean(losses[-_CHECKPOINT_STEPS:])
            print(f"{step}: loss {recent:.3f}, {time.process_time():.0f} s", flush=True)
            torch.save([step, *(part.state_dict() for part in parts)], checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)
