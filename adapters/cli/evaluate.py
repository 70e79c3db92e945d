"""`eval`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from adapters.cli.shared import AsJson, AsUser, progress_bar, run, show, show_json

if TYPE_CHECKING:
    from bot.app.services import Services
    from bot.evaluation.comparison import Comparison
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
        bool, typer.Option("--judge", help="Have the language model score answers and search.")
    ] = False,
    judge_model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Judge with this model instead. Repeat for a panel."),
    ] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Also ask without the language model.")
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
            panel = judge_model or ()
            judges = judge or bool(panel)
            plan = Plan(user, search_only, judges, fit, thresholds, progress, panel, compare)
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
    from bot.evaluation.measures import misses
    from bot.evaluation.report import panel_table
    from bot.messaging.wording import excerpt

    missed = [(each.case, reasons) for each in evaluation.results if (reasons := misses(each))]
    for case, reasons in missed[:_MISSES_SHOWN]:
        show(f"{case.id}: {excerpt(case.question, 80)}\n    {'; '.join(reasons)}")
    if len(missed) > _MISSES_SHOWN:
        show(f"… and {len(missed) - _MISSES_SHOWN} more misses, which --html and --json list.")
    _show_measures(evaluation)
    if panel := panel_table(evaluation.results):
        _show_table(panel)
    if evaluation.comparison:
        _show_changes(evaluation.comparison)
    if evaluation.fit:
        show(f"\n{evaluation.fit.advice}")


def _show_measures(evaluation: "Evaluation") -> None:
    from bot.evaluation.report import MEANINGS, figure, measured

    columns = {"Value": evaluation.measures}
    if evaluation.comparison:
        columns = {"Without model": evaluation.comparison.measures, "With model": columns["Value"]}
    names = measured(evaluation)
    rows = [["Measure", *columns, "Questions"]]
    for name in names:
        count = evaluation.measures[name].count if name in evaluation.measures else 0
        rows.append(
            [name, *(figure(name, each.get(name)) for each in columns.values()), str(count)]
        )
    _show_table(rows, ["", *(MEANINGS[name] for name in names)])


def _show_table(rows: list[list[str]], notes: list[str] | None = None) -> None:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    show("")
    for (name, *cells), note in zip(rows, notes or [""] * len(rows), strict=True):
        aligned = (cell.rjust(width) for cell, width in zip(cells, widths, strict=True))
        show("  ".join([name.ljust(first), *aligned, note]).rstrip())


def _show_changes(comparison: "Comparison") -> None:
    from bot.messaging.wording import excerpt

    show(f"\n{comparison.summary}")
    for label, changes in (("worse", comparison.worse), ("better", comparison.better)):
        for case in (change.with_model.case for change in changes[:_MISSES_SHOWN]):
            show(f"  {label:<8}{case.id}: {excerpt(case.question, 80)}")
        if len(changes) > _MISSES_SHOWN:
            show(f"  … and {len(changes) - _MISSES_SHOWN} more, which --html and --json list.")
