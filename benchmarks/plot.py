"""Draw docs/calibration.png from the replies that `benchmarks.fit` gave on wikis left out.

Run it in the baseline's environment: python benchmarks/plot.py WORK_FOLDER
"""

import json
import sys
from pathlib import Path

import numpy as np
from matplotlib import pyplot

TARGET = Path(__file__).parent.parent / "docs" / "calibration.png"
PANELS = {"english": "English wikis", "multilingual": "Other languages"}
COLOURS = {"fast": "#afb8c1", "balanced": "#1f6feb", "thorough": "#1a7f37"}
EDGES = (0.3, 0.5, 0.7, 0.9)


def draw(work: Path) -> None:
    figure, panels = pyplot.subplots(1, len(PANELS), figsize=(9, 4.2), sharey=True)
    for panel, (language, title) in zip(panels, PANELS.items(), strict=True):
        panel.plot([0, 1], [0, 1], color="#d0d7de", linestyle="--", linewidth=1)
        for effort, colour in COLOURS.items():
            replies = json.loads((work / f"calibration-{language}-{effort}.json").read_bytes())
            confidence, right = np.array(replies, float).T
            groups = np.digitize(confidence, EDGES)
            bins = [groups == number for number in np.unique(groups)]
            means = [confidence[each].mean() for each in bins]
            shares = np.array([right[each].mean() for each in bins])
            errors = np.sqrt(shares * (1 - shares) / [each.sum() for each in bins])
            panel.errorbar(means, shares, errors, color=colour, marker="o", capsize=2, label=effort)
            print(
                language, effort, *(f"{m:.2f}:{s:.2f}" for m, s in zip(means, shares, strict=True))
            )
        panel.set(title=title, xlabel="Confidence", xlim=(0, 1), ylim=(0, 1.02))
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Replies that hold the answer, ± one standard error")
    panels[0].legend(frameon=False)
    figure.tight_layout()
    figure.savefig(TARGET, dpi=100)


if __name__ == "__main__":
    draw(Path(sys.argv[1]))
