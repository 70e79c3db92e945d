"""`index`, `versions` and `rollback`."""

from typing import TYPE_CHECKING, Annotated

import typer

from adapters.cli.shared import (
    AsJson,
    blocking,
    mention_missing_judge,
    progress_bar,
    show,
    show_json,
)

if TYPE_CHECKING:
    from bot.config.settings import Config
    from rag.indexing.receipt import Receipt


def index(
    context: typer.Context,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change and who would see it.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Allow removing most of a source.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read what has changed in the wiki."""
    from rag.indexing.indexer import Run

    with blocking(context) as services, progress_bar() as progress:
        run = Run(dry_run=dry_run, confirmed=yes or dry_run, progress=progress)
        receipt, config = services.indexer().index(run), services.config.current
        mention_missing_judge(services)
    if as_json:
        readers = {each.name: each.visible_to for each in config.sources}
        show_json({**receipt.model_dump(), "visible_to": readers})
    else:
        _show_receipt(receipt, config)
    for failure in receipt.failures:
        show(f"Error: {failure}", err=True)
    if receipt.failures:
        raise typer.Exit(1)


def versions(context: typer.Context, as_json: AsJson = False) -> None:
    """List the index versions that are kept."""
    from bot.messaging.wording import moment

    with blocking(context) as services:
        rows, held = services.maintenance.versions(), services.maintenance.held_version()
    if as_json:
        show_json({"versions": rows})
        return
    lines = [
        f"{'*' if row.active else ' '} {row.id:>4}  {moment(row.created_at)}  {row.trigger:<8}"
        f"{row.pages:>6} pages  {row.embedding_model or 'keywords only'}"
        for row in rows
    ]
    show("\n".join(lines) or "There is no index yet. Run `wikibot index`.")
    if held:
        show(f"Rolled back to version {held}. Edits wait until you run `wikibot index`.")


def rollback(
    context: typer.Context,
    version: Annotated[int | None, typer.Argument(help="Defaults to the previous one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Serve an earlier index version until the next reindex by hand."""
    with blocking(context) as services:
        row = services.maintenance.roll_back(version)
        services.audit.record_from_terminal("rollback", f"version {row.id}")
    if as_json:
        show_json({"version": row.id})
    else:
        show(
            f"Version {row.id} serves, and edits wait, until you run `wikibot index`. "
            "Removals and restrictions still apply."
        )


def _show_receipt(receipt: "Receipt", config: "Config") -> None:
    for name, source in receipt.sources.items():
        show(
            f"{name}: {source.pages} pages ({len(source.added)} added, {len(source.changed)} "
            f"changed, {len(source.removed)} removed, {len(source.skipped)} skipped)"
        )
        if receipt.dry_run:
            show(f"  visible to {_readers(config, name)}")
            for sign, paths in (("+", source.added), ("~", source.changed), ("-", source.removed)):
                for path in paths:
                    show(f"  {sign} {path}")
        for path, reason in source.skipped.items():
            show(f"  skipped {path}: {reason}")
        for path, kinds in source.omitted.items():
            show(f"  left out of {path}: {', '.join(kinds)}")
    if receipt.dry_run:
        show("This was a dry run. Nothing was changed.")
    elif receipt.version:
        show(
            f"Version {receipt.version} serves. "
            f"Embedded {receipt.embedded} chunks; took {receipt.seconds:.1f} s."
        )


def _readers(config: "Config", name: str) -> str:
    source = next((each for each in config.sources if each.name == name), None)
    if source is None and name != "added":
        origins = name.split("+")[1:]
        return f"those who see {' and '.join(origins)}" if origins else "nobody"
    if source is None or source.visible_to is None:
        return "everyone admitted"
    return ", ".join([*source.visible_to.channels, *source.visible_to.users]) or "nobody"
