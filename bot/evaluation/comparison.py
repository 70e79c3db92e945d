"""`eval --compare`: the same questions with and without the language model."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from bot.evaluation.cases import Result
from bot.evaluation.measures import Measure, failed_checks, is_right, summarise


@dataclass(frozen=True)
class Change:
    with_model: Result
    without_model: Result


@dataclass(frozen=True)
class Comparison:
    without_model: Sequence[Result]
    measures: dict[str, Measure]  # of those
    better: list[Change]  # with the model
    worse: list[Change]
    written: int  # how many replies the model wrote; for the rest it declined or failed
    tokens: float  # the mean for a question

    @property
    def summary(self) -> str:
        return (
            f"With the model, of {len(self.without_model)} questions, {len(self.better)} went "
            f"better and {len(self.worse)} worse. It wrote {self.written} of the replies, and used "
            f"{self.tokens:.0f} tokens a question."
        )


def compare(with_model: Sequence[Result], without_model: Sequence[Result]) -> Comparison:
    pairs = [Change(*pair) for pair in zip(with_model, without_model, strict=True)]
    answers = [result.answer for result in with_model if result.answer]
    return Comparison(
        without_model,
        summarise(without_model),
        better=[each for each in pairs if _merit(each.with_model) > _merit(each.without_model)],
        worse=[each for each in pairs if _merit(each.with_model) < _merit(each.without_model)],
        written=sum(answer.mode == "generated" for answer in answers),
        tokens=round(fmean(answer.tokens for answer in answers), 1),
    )


def _merit(result: Result) -> tuple[int, bool]:
    """A right answer is better than no sure answer, and that is better than a wrong one."""
    case, answer = result.case, result.answer
    assert answer
    passes = not failed_checks(case, answer)
    if answer.status != "answered" or not (case.answerable or case.unanswerable):
        return 0, passes
    return 1 if case.answerable and is_right(case, answer) else -1, passes
