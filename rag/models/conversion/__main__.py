"""Runs in a child process, because converting takes memory that a server would never give back.

Arguments: NAME_OR_FOLDER TARGET [DOWNLOAD_FOLDER]. Each line of output is a progress report,
except that the last is the error if the exit status is 1.
"""

import sys
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from tqdm import tqdm

from rag.models.conversion import bert, t5

FILES = ["*.json", "model.safetensors", "vocab.txt", "merges.txt"]
REPORT_BYTES = 200_000_000


class Progress(tqdm):  # type: ignore[misc]
    """Prints a line for every 200 MB, in place of the hub client's bars."""

    reported = 0  # shared: the client has two bars that count bytes

    def display(self, *_arguments: Any, **_options: Any) -> None:
        if self.unit == "B" and self.total and self.n >= Progress.reported + REPORT_BYTES:
            Progress.reported = self.n
            print(f"{self.n / 1e6:,.0f} of {self.total / 1e6:,.0f} MB", flush=True)


def convert(source: Path, target: Path) -> None:
    if not (source / "model.safetensors").is_file():
        raise ValueError("there is no model.safetensors")
    config = bert.read_json(source / "config.json")
    is_flan = config.get("model_type") == "t5" and config.get("feed_forward_proj") == "gated-gelu"
    (t5 if is_flan else bert).convert(source, target, config)


def main(name: str, target: str, downloads: str | None = None) -> None:
    try:
        if not Path(name).is_absolute():
            name = str(
                snapshot_download(
                    name, allow_patterns=FILES, cache_dir=downloads, tqdm_class=Progress
                )
            )
        convert(Path(name), Path(target))
    except Exception as error:
        print(str(error).strip().partition("\n")[0] or type(error).__name__)
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
