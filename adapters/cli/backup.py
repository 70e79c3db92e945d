"""`backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from adapters.cli.shared import AsJson, blocking, show, show_json


def backup(context: typer.Context, file: Path, as_json: AsJson = False) -> None:
    """Write all data to one file. The bot may keep serving."""
    with blocking(context) as services:
        rows = services.maintenance.back_up(file)
    if as_json:
        show_json({"file": file, "rows": rows})
    else:
        show(f"Wrote {rows:,} rows to {file}. It holds restricted pages and private questions.")


def restore(
    context: typer.Context,
    file: Path,
    yes: Annotated[bool, typer.Option("--yes", help="Replace the data that is there.")] = False,
    as_json: AsJson = False,
) -> None:
    """Load a backup into the configured database, SQLite or PostgreSQL."""
    with blocking(context) as services:
        rows = services.maintenance.restore(file, replace=yes)
    if as_json:
        show_json({"file": file, "rows": rows})
    else:
        show(f"Restored {rows:,} rows from {file}.")
