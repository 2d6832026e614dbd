"""Rebuilds the model behind `similar`: src/byear/models/timbre.onnx and timbre.npz.

    pip install torch onnx pyfluidsynth && pip install --no-deps musicnn==0.1.0
    python training/timbre.py DATA DEBS WORK

DATA is the benchmark data's folder, of which only the karaoke of role `train` and pop909-train are read.
Debian's game music is fetched into DEBS. WORK keeps about 3 GB of finished steps, so a run can be resumed.
byear must be installed editable, since the last step runs the new network through it. Afterwards, raise
the version of `KIND` in src/byear/timbre/analysis.py.
"""

import argparse
from pathlib import Path

import timbre_fusion
import timbre_labels
import timbre_music
import timbre_network
import torch

MODELS = Path(__file__).resolve().parent.parent / "src/byear/models"
SHARDS = 20
STEPS = 11_000


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("data", "debs", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_flush_denormal(True)

    sources, weights = args.work / "sources", args.work / "student.pt"
    timbre_music.gather(args.data, args.debs, sources, args.seed)
    paths = [args.work / f"labels-{number:02}.npz" for number in range(1 + SHARDS)]
    for number, path in enumerate(paths):
        timbre_labels.label(sources, path, seed=100 * args.seed + number, held_out=number == 0)
    targets = timbre_network.Targets(timbre_labels.read(paths[1]))
    if not weights.exists():
        held_out, *shards = map(timbre_labels.read, paths)
        trained = timbre_network.train(shards, held_out, targets, steps=STEPS, seed=args.seed)
        torch.save(trained.state_dict(), weights)
    student = timbre_network.Student()
    student.load_state_dict(torch.load(weights, weights_only=True))
    timbre_network.export(student, targets, MODELS / "timbre.onnx")
    timbre_fusion.fit(sources, MODELS / "timbre.npz", seed=100 * args.seed + 99)


if __name__ == "__main__":
    main()
