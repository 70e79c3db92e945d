"""Lists every line that masking changes in the pages of some question sets.

python -m benchmarks.masking SET...
"""

import json
import sys
from contextlib import suppress
from pathlib import Path

from rag.parsing.errors import SkipPageError
from rag.parsing.markdown import parse_markdown
from rag.safety.masking import mask_page


def report(folder: Path) -> None:
    pages = lines = changed = 0
    for row in map(json.loads, (folder / "pages.jsonl").read_bytes().splitlines()):
        with suppress(SkipPageError):
            page = parse_markdown(row["text"], path=row["path"])
            before = [line for line in page.markdown.splitlines() if line.strip()]
            kept = set(mask_page(page).markdown.splitlines())
            pages, lines = pages + 1, lines + len(before)
            for line in (line for line in before if line not in kept):
                changed += 1
                print(f"  {row['path']}: {line}")
    print(f"{folder.name}: {changed} of {lines:,} lines in {pages:,} pages")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        report(Path(name))
