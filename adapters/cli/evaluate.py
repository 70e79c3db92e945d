"""`eval`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from adapters.cli.shared import AsJson, AsUser, progress_bar, run, show, show_json

if TYPE_CHECKING:
    from bot.app.services import Services
    from bot.evaluation.run import Evaluation

_MISSES_SHOWN = 20


def evaluate(
    context: typer.Context,
    questions: Annotated[Path, typer.Argument(metavar="QUESTIONS", help="JSON Lines or CSV.")],
    minimum: Annotated[
        list[str] | None,
        typer.Option("--min", metavar="NAME=VALUE", help="Fail below this, as in hit@5=0.9."),
    ] = None,
    maximum: Annotated[
        list[str] | None,
        typer.Option("--max", metavar="NAME=VALUE", help="Fail above this, as in wrong=0.1."),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a report with plots.")
    ] = None,
    search_only: Annotated[bool, typer.Option("--search-only", help="Ask for no answers.")] = False,
    fit: Annotated[bool, typer.Option("--fit", help="Suggest confidence thresholds.")] = False,
    judge: Annotated[
        bool, typer.Option("--judge", help="Have the language model score faithfulness.")
    ] = False,
    user: AsUser = "web:local",
    as_json: AsJson = False,
) -> None:
    """Score search and answers on your own questions."""
    from bot.evaluation import report
    from bot.evaluation.questions import read_questions
    from bot.evaluation.run import Plan
    from bot.evaluation.thresholds import parse_threshold

    thresholds = [parse_threshold("min", each) for each in minimum or ()]
    thresholds += [parse_threshold("max", each) for each in maximum or ()]
    cases = read_questions(questions)
    if html and not os.access(html.absolute().parent, os.W_OK):
        raise typer.BadParameter(f"{html.parent} is not a writable folder", param_hint="--html")
    if html and html.resolve() == questions.resolve():
        raise typer.BadParameter("it would overwrite the questions", param_hint="--html")

    async def work(services: "Services") -> "Evaluation":
        with progress_bar() as progress:
            plan = Plan(user, search_only, judge, fit, thresholds, progress)
            return await services.evaluator.evaluate(cases, plan)

    evaluation = run(context, work)
    if as_json:
        show_json(report.as_json(evaluation))
    else:
        _show(evaluation)
    if html:
        html.write_text(report.as_html(evaluation, questions.name), "utf-8", errors="replace")
        show(f"The report is in {html}.", err=True)
    for line in (*evaluation.warnings, *(f"Failed: {each}" for each in evaluation.failures)):
        show(line, err=True)
    raise typer.Exit(1 if evaluation.failures else 0)


def _show(evaluation: "Evaluation") -> None:
    from bot.evaluation.measures import SHARES, misses
    from bot.evaluation.report import MEANINGS
    from bot.messaging.wording import excerpt

    missed = [(each.case, reasons) for each in evaluation.results if (reasons := misses(each))]
    for case, reasons in missed[:_MISSES_SHOWN]:
        show(f"{case.id}: {excerpt(case.question, 80)}\n    {'; '.join(reasons)}")
    if len(missed) > _MISSES_SHOWN:
        show(f"… and {len(missed) - _MISSES_SHOWN} more misses, which --html and --json list.")
    show(f"\n{'Measure':<18}{'Value':>7}{'Questions':>11}")
    for name, measure in evaluation.measures.items():
        value = f"{measure.value:.2f}" if name in SHARES else f"{measure.value:.0f}"
        show(f"{name:<18}{value:>7}{measure.count:>11}  {MEANINGS[name]}")
    if evaluation.fit:
        show(f"\n{evaluation.fit.advice}")
