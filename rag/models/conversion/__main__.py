"""Runs in a child process, because converting takes memory that a server would never give back.

Arguments: NAME_OR_FOLDER TARGET DOWNLOAD_FOLDER [reuse]. With `reuse`, a model that is in Hugging
Face's own cache is taken from there. Each line of output is a progress report, except that the
last is the error if the exit status is 1. It gives up when its stdin closes.
"""

import os
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download, try_to_load_from_cache
from tqdm import tqdm

from rag.models.conversion import bert, t5

FILES = ["*.json", "model.safetensors", "vocab.txt", "merges.txt"]
LEAST_REPORTED_BYTES = 20_000_000


class Progress(tqdm):  # type: ignore[misc]
    """Prints a line for every tenth of the download, in place of the hub client's bars."""

    reported = 0  # shared: the client has two bars that count bytes

    def display(self, *_arguments: Any, **_options: Any) -> None:
        if self.unit != "B" or not self.total:
            return
        if self.n - Progress.reported >= max(self.total / 10, LEAST_REPORTED_BYTES):
            Progress.reported = self.n
            print(f"{self.n / 1e6:,.0f} of {self.total / 1e6:,.0f} MB", flush=True)


def convert(source: Path, target: Path) -> None:
    if not (source / "model.safetensors").is_file():
        raise ValueError(
            "there is no model.safetensors (models.embedding_url can use any embedder)"
        )
    config = bert.read_json(source / "config.json")
    is_flan = config.get("model_type") == "t5" and config.get("feed_forward_proj") == "gated-gelu"
    (t5 if is_flan else bert).convert(source, target, config)


def download(name: str, folder: str, reuse: bool) -> Path:
    # Nothing large goes into Hugging Face's cache. The original weights would stay there unused,
    # and so would every interrupted download, since the hub client resumes none.
    cached = reuse and isinstance(try_to_load_from_cache(name, "model.safetensors"), str)
    cache = None if cached else folder
    return Path(snapshot_download(name, allow_patterns=FILES, cache_dir=cache, tqdm_class=Progress))


def exit_with_parent(downloads: str) -> None:
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(downloads, ignore_errors=True)
    os._exit(1)  # sys.exit would end only this thread


def main(name: str, target: str, downloads: str, reuse: str = "") -> None:
    threading.Thread(target=exit_with_parent, args=[downloads], daemon=True).start()
    try:
        source = Path(name) if Path(name).is_absolute() else download(name, downloads, bool(reuse))
        convert(source, Path(target))
    except Exception as error:
        print(str(error).strip().partition("\n")[0] or type(error).__name__)
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
