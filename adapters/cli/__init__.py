"""The `wikibot` command. Its modules import the rest late, so that `--help` is instant."""

import logging
import os
import sys
from contextlib import suppress

from storage.errors import ConfigError, WikiBotError


class _Stderr(logging.Handler):
    """Looks stderr up for each line, because a progress bar replaces it to print above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # a closed pipe
            print(self.format(record), file=sys.stderr)


def main() -> None:
    from adapters.cli.app import app

    for stream in (sys.stdout, sys.stderr):
        # Wiki text must not crash a terminal whose encoding lacks its characters.
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    logging.basicConfig(level=logging.WARNING, format="%(message)s", handlers=[_Stderr()])
    try:
        app(prog_name="wikibot")
    except ConfigError as error:
        _fail(str(error), 2)
    except WikiBotError as error:
        _fail(str(error), 2 if getattr(error, "reason", "") in ("empty", "too_long") else 1)
    except OSError as error:
        _fail(f"{error.strerror}: {error.filename}" if error.filename else str(error), 1)
    except Exception as error:
        if os.environ.get("WIKIBOT_TRACEBACK"):
            raise
        _fail(f"Unexpected {error!r}. Set WIKIBOT_TRACEBACK=1 to see where.", 1)


def _fail(message: str, code: int) -> None:
    from rag.safety.masking import mask_secrets

    print(f"Error: {mask_secrets(message)}", file=sys.stderr)
    sys.exit(code)
