"""Reading the config: the file, `.env` and the environment."""

import json
import logging
import os
import re
import threading
from collections.abc import Iterable, Mapping
from copy import deepcopy
from difflib import get_close_matches
from io import StringIO
from pathlib import Path
from typing import Any, get_args

import yaml
from dotenv import dotenv_values
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from bot.config.restart import waiting_for_restart
from bot.config.saved import Saved, filled_in, is_set, read_saved
from bot.config.settings import Config
from rag.text.decoding import read_text
from storage.database import Database
from storage.errors import ConfigError, WikiBotError

logger = logging.getLogger(__name__)

_PREFIX = "WIKIBOT_"


def find_config(path: str | Path | None) -> Path | None:
    if path is None:
        default = Path("config.yaml").absolute()
        return default if default.is_file() else None
    if not Path(path).expanduser().is_file():
        raise ConfigError(f"There is no config file at {path}. `wikibot init` writes one.")
    return Path(path).expanduser().absolute()


def load_config(path: str | Path | None = None, *, wiki: Path | None = None) -> Config:
    """Read `path`, else ./config.yaml, else the defaults. `wiki` is a folder to use in place of
    the configured sources."""
    file = find_config(path)
    return _build(_read(file), file, wiki)


class LiveConfig:
    """Reloads the config when its file changes, so that taking access away needs no restart.
    Settings made in the console fill in what the file leaves open."""

    def __init__(self, path: str | Path | None = None, *, wiki: Path | None = None) -> None:
        self.file = find_config(path)
        self._wiki = wiki
        self._stamp = self._file_stamp()
        self._data = _read(self.file)
        self._saved: tuple[Saved, ...] = ()
        self._config = self._started = _build(self._data, self.file, wiki)
        self._dotenv = _dotenv(_folder(self.file))
        self._building = threading.Lock()
        self._refreshing = threading.Lock()  # so that an older read cannot replace a newer one
        self.error: str | None = None

    @property
    def current(self) -> Config:
        self._reload_if_changed()
        return self._config

    def needs_restart(self) -> list[str]:
        """Blocking. The keys that were edited and are not in use yet, and `.env` if that was."""
        keys = list(waiting_for_restart(self._started, self.current))
        try:
            is_same = _dotenv(_folder(self.file)) == self._dotenv
        except ConfigError:
            is_same = False
        return keys if is_same else [*keys, ".env"]

    def saved(self, key: str | None = None) -> list[Saved]:
        """The console's settings, or those with one key, oldest first."""
        return [each for each in self._saved if key in (None, each.key)]

    def sets(self, key: str) -> bool:
        """Whether the file or the environment gives this key, which is written with dots."""
        self._reload_if_changed()
        return is_set(self._data, key)

    def check(self, new: Iterable[Saved]) -> None:
        """Raise unless these would make a valid config."""
        _validate(filled_in(self._data, new), _folder(self.file), "This setting")

    def refresh(self, database: Database) -> None:
        """Blocking. Read the console's settings again."""
        with self._refreshing:
            if (saved := read_saved(database)) != self._saved:
                with self._building:
                    self._config, self._saved = self._combine(self._data, saved), saved

    def _reload_if_changed(self) -> None:
        with self._building:
            if (stamp := self._file_stamp()) == self._stamp:
                return
            self._stamp = stamp
            try:
                data = _read(self.file)
                self._config, self._data, self.error = self._combine(data, self._saved), data, None
            except ConfigError as error:
                self.error = str(error)
                logger.error("The last good config stays in use. %s", error)

    def _combine(self, data: dict[str, Any], saved: Iterable[Saved]) -> Config:
        """A stored setting that does not fit must never keep the file from taking effect."""
        config = _build(data, self.file, self._wiki)
        try:
            return _build(filled_in(data, saved), self.file, self._wiki)
        except ConfigError as error:
            logger.error("The settings made in the console are not in use. %s", error)
            return config

    def _file_stamp(self) -> tuple[int, int, int] | None:
        try:
            status = self.file.stat() if self.file else None
        except OSError:
            return None
        return (status.st_mtime_ns, status.st_size, status.st_ino) if status else None


def _folder(file: Path | None) -> Path:
    return file.parent if file else Path.cwd()


def _read(file: Path | None) -> dict[str, Any]:
    data = _read_yaml(file) if file else {}
    for name, value in sorted(_environment(_folder(file)).items()):
        _override(data, name, value)
    return data


def _build(data: dict[str, Any], file: Path | None, wiki: Path | None) -> Config:
    origin = f"{file.name if file else 'The configuration'} (with any WIKIBOT_ variables)"
    config = _validate(deepcopy(data), _folder(file), origin)
    return _with_wiki(config, wiki) if wiki else config


class _StrictLoader(yaml.SafeLoader):
    """YAML lets the last of two equal keys win, which could silently drop a restriction."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in names[:position]:
                problem = f"'{key.value}' is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def _read_yaml(file: Path) -> dict[str, Any]:
    try:
        data = yaml.load(read_text(file), _StrictLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "Indent with spaces, and put quotes around values with special characters."
        raise ConfigError(f"{file.name}, line {line}: {error.problem}. {hint}") from None
    except (yaml.YAMLError, WikiBotError, OSError, ValueError) as error:
        raise ConfigError(f"Cannot read {file}: {error}") from None
    if not isinstance(data, dict | None):
        raise ConfigError(f"{file.name} must hold keys such as `sources:`. See `wikibot init`.")
    for source in _as_list((data or {}).get("sources")):
        # A bare `visible_to:` is an empty list of readers, not the absence of one.
        if isinstance(source, dict) and source.get("visible_to", {}) in (None, []):
            source["visible_to"] = {}
    return _without_blanks(data or {})  # type: ignore[no-any-return]


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _without_blanks(value: Any) -> Any:
    """A key with nothing after it keeps its default."""
    if isinstance(value, dict):
        return {key: _without_blanks(each) for key, each in value.items() if each is not None}
    return [_without_blanks(each) for each in value] if isinstance(value, list) else value


def _dotenv(folder: Path) -> dict[str, str]:
    try:
        text = read_text(folder / ".env") if (folder / ".env").is_file() else ""
    except (WikiBotError, OSError) as error:
        raise ConfigError(f"Cannot read {folder / '.env'}: {error}") from None
    return {k: v for k, v in dotenv_values(stream=StringIO(text), interpolate=False).items() if v}


def _environment(folder: Path) -> Mapping[str, str]:
    """Return the overrides. The rest of `.env` joins the environment, where the SDKs look."""
    values = _dotenv(folder)
    overrides = {name: v for name, v in {**values, **os.environ}.items() if _is_override(name)}
    for name in values.keys() - overrides.keys():
        os.environ.setdefault(name, values[name])
    return overrides


def _is_override(name: str) -> bool:
    """Other WIKIBOT_ variables may be a team's own secrets, or Kubernetes' service links."""
    key = name.removeprefix(_PREFIX).lower()
    return name.startswith(_PREFIX) and ("__" in key or key in Config.model_fields)


def _override(data: dict[str, Any], name: str, value: str) -> None:
    *parents, key = name.removeprefix(_PREFIX).lower().split("__")
    try:
        parsed = json.loads(value) if value.startswith(("[", "{")) or value == "null" else value
    except ValueError:
        raise ConfigError(f'{name} must be JSON, as in ["slack:U0456"].') from None
    place: Any = data
    try:
        for parent in parents:
            place = place[int(parent)] if isinstance(place, list) else place.setdefault(parent, {})
        if parsed in (None, ""):
            place.pop(key, None)
        else:
            place[key] = parsed
    except (ValueError, IndexError, TypeError, AttributeError):
        raise ConfigError(f"{name} does not name a config key.") from None


def _validate(data: dict[str, Any], folder: Path, origin: str) -> Config:
    try:
        return Config.model_validate(data, context={"folder": folder})
    except ValidationError as error:
        problems = "\n".join(f"  {_explain(problem)}" for problem in error.errors())
        raise ConfigError(f"{origin} is wrong:\n{problems}") from None


def _explain(problem: ErrorDetails) -> str:
    place = ".".join(map(str, problem["loc"]))
    if problem["type"] != "extra_forbidden":
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "string_pattern_mismatch":
            letters = "use letters, digits and hyphens, and start with a letter"
            message = "start it with https:// or http://" if "http" in message else letters
        return f"{place}: {message}" if place else message
    *parents, key = map(str, problem["loc"])
    if re.search(r"(token|key|password|secret)$", key):
        return f"{place}: unknown key. Secrets go in the environment or in .env."
    keys = list(_section(parents).model_fields)
    if nearest := get_close_matches(key, keys, n=1, cutoff=0.5):
        return f"{place}: unknown key. Did you mean '{nearest[0]}'?"
    return f"{place}: unknown key. The keys here are {', '.join(keys)}."


def _section(parents: list[str]) -> type[BaseModel]:
    model: type[BaseModel] = Config
    for name in parents:
        kinds: list[Any] = (
            [model.model_fields[name].annotation] if name in model.model_fields else []
        )
        for kind in kinds:
            kinds.extend(get_args(kind))
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                model = kind
    return model


def _with_wiki(config: Config, wiki: Path) -> Config:
    """A folder that is configured keeps its settings, above all who may see it."""
    folder = wiki.expanduser().resolve()
    sources = [each for each in config.sources if each.path and each.path.resolve() == folder]
    name = re.sub(r"[^\w.-]+", "-", folder.name).strip(".-")[:64]
    fields = {"name": "wiki" if name in ("", "added") else name, "path": folder}
    sources = sources or Config.model_validate({"sources": [fields]}).sources
    return config.model_copy(update={"sources": sources})
