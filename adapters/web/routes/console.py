"""The console's files. They hold no data, so they need no token."""

import json
import mimetypes
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

_FOLDER = Path(__file__).parents[1] / "console"

router = APIRouter(include_in_schema=False)


class ConsoleFiles(StaticFiles):
    def __init__(self) -> None:
        # Windows' registry may call it plain text, which browsers refuse to run as a module.
        mimetypes.add_type("text/javascript", ".js")
        super().__init__(directory=_FOLDER)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = (
            "no-cache"  # so that no old file is used after an upgrade
        )
        return response


@router.api_route("/", methods=["GET", "HEAD"])
@router.get("/docs")
async def console() -> Response:
    return FileResponse(_FOLDER / "index.html")


@router.get("/console/words.json")
def words() -> dict[str, dict[str, str | list[str]]]:
    """Each language's messages, from its folder in locales/, which has a file for each view."""
    found: dict[str, dict[str, str | list[str]]] = {}
    for file in sorted(_FOLDER.glob("locales/*/*.json")):
        found.setdefault(file.parent.name, {}).update(json.loads(file.read_bytes()))
    return found
