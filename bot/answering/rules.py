"""A fitted yes-or-no decision: a scorer, and the chance from which the answer is yes."""

from functools import cache
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from agent.evidence.scorer import Scorer


class Rule(BaseModel, frozen=True):
    scorer: Scorer
    threshold: float


_RULES = TypeAdapter(dict[str, Rule])  # by the models that gave the signals


@cache
def read_rules(file: Path) -> dict[str, Rule]:
    return _RULES.validate_json(file.read_bytes())


def write_rules(file: Path, rules: dict[str, Rule]) -> None:
    """Those for other models stay as they are."""
    kept = read_rules(file) if file.exists() else {}
    file.write_bytes(_RULES.dump_json(kept | rules, indent=2) + b"\n")
