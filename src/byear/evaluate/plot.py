"""Draws a comparison: a bar for each method and measure, with its 95% interval."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from byear.catalog.names import tidy
from byear.errors import ByearError, UsageError
from byear.evaluate.compare import Result

FORMATS = (".png", ".svg", ".pdf")
MAX_GROUPS = 12
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999")
"""Told apart with any kind of colour blindness."""
_HATCHES = ("", "//", "..")


def check_plot(path: Path) -> None:
    """Raises now what `plot` would raise after a long evaluation."""
    if path.suffix.lower() not in FORMATS or not path.parent.is_dir():
        raise UsageError(f"{path}: a plot is a .png, .svg or .pdf file, in a folder that exists.")
    if not find_spec("matplotlib"):
        raise ByearError("a plot needs matplotlib. Install it with: pip install matplotlib")


def plot(results: Sequence[Result], path: Path) -> None:
    """Writes the picture, with a panel for each of the first 12 groups of questions."""
    check_plot(path)
    from matplotlib.figure import Figure

    groups, names = list(dict.fromkeys(r.group for r in results))[:MAX_GROUPS], list(results[0].measures)
    methods = sum(result.group == groups[0] for result in results)
    size = (max(6.0, 0.42 * len(names) * (methods + 0.7)) + 3, 3.6 * len(groups))
    figure, width = Figure(figsize=size, layout="constrained"), 0.84 / methods
    for axes, group in zip(figure.subplots(len(groups), squeeze=False)[:, 0], groups, strict=True):
        panel = [result for result in results if result.group == group]
        for number, result in enumerate(panel):
            mean, low, high = np.array([(e.mean, e.low, e.high) for e in result.measures.values()]).T
            x = np.arange(len(names)) + (number - (methods - 1) / 2) * width
            pattern, colour = divmod(number, len(_COLOURS))
            axes.bar(
                x,
                mean,
                0.92 * width,
                yerr=[mean - low, high - mean],
                error_kw={"elinewidth": 1, "capsize": 2},
                color=_COLOURS[colour],
                hatch=_HATCHES[pattern % len(_HATCHES)],
                label=f"{result.contender}, {1000 * result.seconds:.0f} ms",
            )
            for place, value, top in zip(x, mean, high, strict=True):
                axes.text(place, top + 0.015, f"{value:.2f}", ha="center", fontsize=8)
        count = len(panel[0].outcomes)
        title = f"{count:,} {'query' if count == 1 else 'queries'}, with 95% intervals"
        axes.set_title(f"{tidy(group)[:60]}: {title}" if group else title, loc="left", parse_math=False)
        axes.set_xticks(range(len(names)), names)
        axes.set(ylim=(0, 1.08), axisbelow=True)
        axes.grid(axis="y", color="0.9")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(title="Method, time for a query", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    figure.savefig(path, dpi=130)
