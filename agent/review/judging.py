"""The chance that a sentence is supported, from the judge and a fitted scorer.

`python -m benchmarks.review` writes weights.json; see docs/review.md.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from agent.evidence.passage import Passage, Unit
from agent.evidence.scorer import Scorer, Scorers
from agent.evidence.signals import Signals
from agent.review.signals import contradiction, is_negative
from agent.review.support import as_prose, window
from rag.models.heads import Classifier
from rag.models.judge import Judge
from rag.text.words import content_stems, share

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

# Characters that the judge reads. The fewer words a sentence shares with its support, the less
# sure it is where the sentence comes from.
_SMALLEST_WINDOW, _LARGEST_WINDOW = 500, 1400
_NOVEL = 0.3  # the share of new words from which a second, short reading is worth its time
_REJECTED = -0.5  # log odds below which it is not
_ABSURD = -2.0  # being less plausible than this does not speak further for a sentence


@cache
def fitted_scorers() -> Scorers:
    return TypeAdapter(dict[str, Scorer]).validate_json(WEIGHTS_FILE.read_bytes())


@dataclass(frozen=True)
class Judging:
    effort: str
    judge: Judge
    entailment: Classifier | None
    scorers: Scorers

    def chance(
        self, text: str, support: Sequence[Unit], passages: Sequence[Passage], of_words: Signals
    ) -> float:
        """The judge does not read the question, whose premise it would take for a fact."""
        found = share(content_stems(text), {stem for unit in support for stem in unit.stems})
        size = round(_LARGEST_WINDOW - found * (_LARGEST_WINDOW - _SMALLEST_WINDOW))
        evidence = as_prose(window(support, passages, size))
        signals = {"judge": self.judge.implies(evidence, text), **of_words}
        # The judge also agrees with what is merely plausible, so ask it again with no evidence.
        is_novel = signals["new"] >= _NOVEL and signals["judge"] > _REJECTED
        unaided = max(self.judge.implies("", text), _ABSURD) if is_novel else 0
        signals["plausible"] = signals["new"] * unaided
        if self.entailment:
            nearest = as_prose(window(support, passages, 0))
            signals["contradiction"] = contradiction(self.entailment, nearest, text)
        return self.scorers[self.effort].chance(signals)

    def chance_of_yes(self, question: str, answer: str) -> float:
        """The chance that these words answer the question with yes and not with no."""
        first_clause = answer.split(", ")[0]
        signals = {
            "judge": self.judge.affirms(answer, question),
            "negative": float(is_negative(first_clause)),
        }
        return self.scorers[f"{self.effort} yes"].chance(signals)
