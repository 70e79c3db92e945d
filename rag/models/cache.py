"""The folder of converted models, shared by all of a user's processes."""

import hashlib
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from rag.models.errors import ModelError

FORMAT = 1  # raise it when a converter's output changes
_PROGRESS = re.compile(r"[\d,]+ of [\d,]+ MB\n")

log = logging.getLogger(__name__)


class ModelCache:
    def __init__(self, folder: Path | None) -> None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self.folder = folder or home / "wikibot" / "models"
        self._self_contained = folder is not None

    def path(self, name: str) -> Path:
        """Where the model is once converted. The folder appears whole or not at all."""
        digest = hashlib.sha256(f"{FORMAT} {identity(name)}".encode()).hexdigest()[:8]
        return self.folder / f"{re.sub(r'[^A-Za-z0-9.]+', '-', Path(name).name)}-{digest}"

    def fill(self, name: str) -> None:
        target = self.path(name)
        if target.is_dir():
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{target}.lock"):
                if not target.is_dir():
                    self._convert(name, target)
        except OSError as error:
            raise ModelError(
                f"Cannot write models to {self.folder}: {error.strerror}. "
                "Set models.folder to a writable folder with 2 GB free."
            ) from error

    def _convert(self, name: str, target: Path) -> None:
        log.info("Fetching the model %s. This happens once.", name)
        for abandoned in self.folder.glob(f"{target.name}.part*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=f"{target.name}.part", dir=self.folder) as work:
            converted = Path(work, "model")
            converted.mkdir()
            arguments = [name, str(converted)]
            if self._self_contained:  # otherwise downloads go to Hugging Face's own cache
                arguments.append(str(Path(work, "downloads")))
            if cause := _run_converter(name, arguments):
                raise ModelError(
                    f"Cannot fetch the model {name}: {cause}. Check its name and the way to "
                    "huggingface.co (HF_ENDPOINT names a mirror), or run `wikibot models` on "
                    f"another machine and copy its folder to {self.folder}."
                )
            converted.rename(target)


def _run_converter(name: str, arguments: list[str]) -> str | None:
    """Logs the download's progress. Returns the cause of a failure."""
    root = Path(__file__).parents[__name__.count(".")]
    environment = {**os.environ, "PYTHONPATH": str(root), "HF_HUB_DISABLE_TELEMETRY": "1"}
    line = ""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.conversion", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        errors="replace",
        env=environment,
    ) as child:
        for line in child.stdout or ():
            if _PROGRESS.fullmatch(line):
                log.info("Downloading %s: %s", name, line.strip())
    if not child.returncode:
        return None
    if not line or _PROGRESS.fullmatch(line):
        return f"the converter stopped with status {child.returncode}"
    return re.sub(r"\?\S+", "", line).strip().rstrip(".")  # download errors quote signed URLs


def identity(name: str) -> str:
    """The name, and for a local folder a mark that changes with its weights."""
    weights = Path(name, "model.safetensors")
    if not weights.is_absolute() or not weights.is_file():
        return name
    status = weights.stat()
    return f"{name}#{status.st_size}-{int(status.st_mtime)}"
