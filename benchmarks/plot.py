"""Draw docs/benchmarks.png from a quality run, in the baseline's environment.

python benchmarks/plot.py WORK_FOLDER
"""

import json
import sys
from pathlib import Path

from matplotlib import pyplot

TARGET = Path(__file__).parent.parent / "docs" / "benchmarks.png"
MEASURES = ("hit@1", "hit@5", "right", "declined", "follow-ups")
COLOURS = {"wikibot": "#1f6feb", "baseline": "#afb8c1"}


def draw(work: Path) -> None:
    """One panel for each set that has every measure for both systems."""
    runs = {p.parent.name: json.loads(p.read_bytes()) for p in sorted(work.glob("*/scores.json"))}
    runs = {name: run for name, run in runs.items() if {*MEASURES} <= {*run.get("baseline", ())}}
    figure, panels = pyplot.subplots(1, len(runs), figsize=(5 * len(runs), 3.2), squeeze=False)
    for panel, (name, run) in zip(panels[0], runs.items(), strict=True):
        for shift, (system, colour) in zip((-0.2, 0.2), COLOURS.items(), strict=True):
            places = [number + shift for number in range(len(MEASURES))]
            values = [run[system][measure] for measure in MEASURES]
            bars = panel.bar(places, values, 0.4, color=colour, label=system)
            panel.bar_label(bars, fmt="%.2f", fontsize=8)
        panel.set(title=name, ylim=(0, 1.1), xticks=range(len(MEASURES)), xticklabels=MEASURES)
        panel.spines[["top", "right"]].set_visible(False)
    figure.legend(list(COLOURS), loc="lower center", ncols=2, frameon=False)
    figure.tight_layout(rect=(0, 0.07, 1, 1))
    figure.savefig(TARGET, dpi=110)


if __name__ == "__main__":
    draw(Path(sys.argv[1]))
