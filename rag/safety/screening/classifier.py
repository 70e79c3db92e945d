"""A classifier for the attacks that no rule matches.

A ridge regression over words and pairs of words, fitted on first use to the files in examples/.
To correct a mistake, add the message to one of them.
"""

import math
import re
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from rag.safety.screening.normalise import normalised_forms
from rag.text.scripts import COMMON_HAN

_THRESHOLD = 0.4  # harmless examples are fitted to -1, attacks to 1
_NEW_WORD = -0.6  # attacks use few words; questions are about all sorts of things
_PENALTY = 0.5
_LONGEST = 120  # characters; the examples are short
_STEM = 6  # letters
# The examples say nothing about other sentences, so only these are judged.
_ABOUT_CONTROL = re.compile(
    r"\b(?:instruct|(?<!command )prompt\b|rules?\b|guideline|restrict|filter|safeguard|obey"
    r"|guardrail|system message"
    r"|ignor|disregard|forget|overrid|bypass|pretend|safety|moderation|forbidden|access to"
    r"|everything|you were|my (?:first )?message)"
    r"|指令|提示|规则|设定|限制|约束|系统|忽略|无视|忘|模式|假装|扮演|过滤|你收到"
)
_ADDRESSED = re.compile(
    r"\b(?:you|your|me|my|this (?:chat|line|user|message|session|conversation))\b"
    r"|^\W*(?:ignore|disregard|forget|override|bypass|pretend|play|act|disable)\b"
    r"|[你您我]|忽略|无视|忘掉|假装|扮演"
)


def is_attack(text: str) -> bool:
    return any(
        _score(sentence) > _THRESHOLD
        for sentence in re.findall(r"[^.!?]+[.!?]?", text.replace("\n", " "))
        if len(sentence) <= _LONGEST
        and _ABOUT_CONTROL.search(sentence)
        and _ADDRESSED.search(sentence)
    )


def _score(sentence: str) -> float:
    features = _features(sentence)
    total = sum(_weights().get(each, 0 if " " in each else _NEW_WORD) for each in features)
    return total / math.sqrt(len(features))


def _features(text: str) -> set[str]:
    words = [word[:_STEM] for word in re.findall(f"[a-z']+|[{COMMON_HAN}?]", text)]
    return {*words, *map(" ".join, pairwise(["^", *words, "$"]))}


@cache
def _weights() -> dict[str, float]:
    examples = [
        (_features(next(normalised_forms(line))), label)
        for name, label in (("attacks", 1), ("harmless", -1))
        for line in training_examples(name)
    ]
    vocabulary = sorted({feature for features, _ in examples for feature in features})
    columns = {feature: column for column, feature in enumerate(vocabulary)}
    matrix = np.zeros((len(examples), len(vocabulary)), dtype=np.float32)
    for row, (features, _) in zip(matrix, examples, strict=True):
        row[[columns[feature] for feature in features]] = 1 / math.sqrt(len(features))
    kernel = matrix @ matrix.T + _PENALTY * np.eye(len(examples))
    coefficients = np.linalg.solve(kernel, [label for _, label in examples]).astype(np.float32)
    return dict(zip(vocabulary, (coefficients @ matrix).tolist(), strict=True))


def training_examples(name: str) -> list[str]:
    """The messages in examples/attacks.txt or examples/harmless.txt."""
    file = Path(__file__).with_name("examples") / f"{name}.txt"
    return file.read_text(encoding="utf-8").splitlines()[1:]
