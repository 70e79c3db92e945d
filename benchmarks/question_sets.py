"""A question set is a folder with questions.jsonl, and wiki/ or pages.jsonl (path, text)."""

import json
import random
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bot.config.loading import LiveConfig
from bot.evaluation.cases import Case
from bot.evaluation.questions import read_questions


@dataclass(frozen=True)
class QuestionSet:
    source: Path
    folder: Path  # where its wiki, config and indexes are kept between runs

    @property
    def name(self) -> str:
        return self.source.name

    def write(self, effort: str = "balanced") -> LiveConfig:
        """The wiki as files, under a config that is all defaults but for the rate limits."""
        if (self.source / "wiki").is_dir():
            shutil.copytree(self.source / "wiki", self.folder / "wiki", dirs_exist_ok=True)
        pages = self.source / "pages.jsonl"
        for line in pages.read_bytes().splitlines() if pages.exists() else ():
            page = json.loads(line)
            path = self.folder / "wiki" / page["path"]
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(page["text"], "utf-8")
        config = {
            "sources": [{"name": "wiki", "path": "wiki", "url": "https://wiki.example.com/"}],
            "models": {"effort": effort},
            "limits": {"questions_per_minute": 0, "questions_per_day": 0},
        }
        (self.folder / "config.yaml").write_text(json.dumps(config), "utf-8")
        return LiveConfig(self.folder / "config.yaml")

    def cases(self, most: int | None = None) -> list[Case]:
        """The same sample every time, and a larger sample holds a smaller one."""
        cases = list(read_questions(self.source / "questions.jsonl"))
        random.Random(0).shuffle(cases)
        return cases[:most]

    def run_baseline(self, python: Path, language: str, cases: Sequence[Case]) -> dict[str, Any]:
        """What baseline.py reports, from its own environment."""
        request = {
            "folder": str(self.folder),
            "language": language,
            "questions": [case.question for case in cases],
        }
        child = subprocess.run(
            [python, "-P", Path(__file__).with_name("baseline.py")],
            input=json.dumps(request),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        return dict(json.loads(child.stdout.splitlines()[-1]))


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
