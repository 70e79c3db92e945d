"""`models`."""

from pathlib import Path
from typing import Annotated

import typer

from adapters.cli.shared import AsJson, show, show_json


def models(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(help="Where to put them, else `models.folder`.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Fetch the local models, for instance for a machine with no internet."""
    from bot.config.loading import load_config
    from rag.models.store import Models

    config = load_config(context.obj)
    chosen = {"folder": folder.absolute()} if folder else {}
    store = Models(config.models.model_copy(update=chosen))
    languages = ["english", "multilingual"] if config.language == "auto" else [config.language]
    searching = (name for language in languages for name in store.names(language))
    names = list(dict.fromkeys([*searching, config.llm.review_model]))
    for name in names:
        show(f"{'Have' if store.is_fetched(name) else 'Fetching'} {name}", err=True)
        store.fetch_model(name)
    if as_json:
        show_json({"folder": store.folder, "models": names})
    else:
        show(
            f"The models are in {store.folder}. On another machine, point models.folder at a copy."
        )
