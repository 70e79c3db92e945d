"""The base of every config section."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


class Settings(BaseModel):
    # Telegram and Discord ids are numbers in YAML and strings everywhere else.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, validate_default=True)


def _from_config_folder(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / path.expanduser()


ConfigPath = Annotated[Path, AfterValidator(_from_config_folder)]
"""A path that, when relative, starts at the config file."""
