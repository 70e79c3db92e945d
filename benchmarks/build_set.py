"""Build one of the question sets in benchmarks/sets from a clone of its wiki.

python -m benchmarks.build_set handbook-fr CLONE TARGET_FOLDER

The sets name a repository and a commit, and give each answer as a range of a page, so that no
wiki's text is kept here.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

SETS = Path(__file__).with_name("sets")


def read_pages(clone: Path, origin: dict[str, Any]) -> dict[str, str]:
    tree = f"{origin['commit']}:{origin['folder']}"
    wanted = GitIgnoreSpec.from_lines(origin["include"])
    git = ["git", "-C", str(clone)]
    listed = subprocess.check_output([*git, "ls-tree", "-rz", "--name-only", tree], text=True)
    return {
        path: subprocess.check_output([*git, "show", f"{tree}/{path}"]).decode()
        for path in wanted.match_files(listed.split("\0"))
    }


def build(name: str, clone: Path, target: Path) -> None:
    origin, *questions = map(json.loads, (SETS / f"{name}.jsonl").read_bytes().splitlines())
    pages = read_pages(clone, origin)
    for question in questions:
        for field in question.keys() & {"answers", "all"}:
            question[field] = [pages[path][start:end] for path, start, end in question[field]]
    files = {
        "pages.jsonl": [{"path": path, "text": text} for path, text in pages.items()],
        "questions.jsonl": questions,
    }
    target.mkdir(parents=True, exist_ok=True)
    for file, rows in files.items():
        (target / file).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


if __name__ == "__main__":
    build(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
