"""The commands and the options that they share."""

from pathlib import Path
from typing import Annotated

import typer

from adapters.cli import (
    ask,
    backup,
    doctor,
    evaluate,
    gaps,
    index,
    init,
    lint,
    mcp,
    models,
    serve,
    token,
)

app = typer.Typer(
    help="Answers questions from your wiki, in Slack, Discord, Telegram and the browser.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def options(
    context: typer.Context,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The config file, else ./config.yaml.")
    ] = None,
) -> None:
    context.obj = config


for command in (
    init.init,
    serve.serve,
    index.index,
    ask.search,
    ask.ask,
    ask.chat,
    index.versions,
    index.rollback,
    gaps.gaps,
    lint.lint,
    mcp.mcp,
    doctor.doctor,
    models.models,
    backup.backup,
    backup.restore,
):
    app.command()(command)
app.command("eval")(evaluate.evaluate)
app.add_typer(token.token, name="token")
