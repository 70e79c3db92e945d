"""Admin: the index, the brakes, and who sees what."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from adapters.web.callers import Admin
from adapters.web.fields import Name
from bot.admin import moderation, overview
from bot.admin.overview import Overview, Sight
from bot.answering import browsing
from bot.config.settings import PLATFORMS
from bot.messaging.messages import channel_address, direct_address
from rag.indexing.history import roll_back
from storage.admin.tables import AdminAction

router = APIRouter(prefix="/api/admin", tags=["Admin: operations"])

_QUALIFIED = rf"^({'|'.join([*PLATFORMS, 'web'])}):\S+$"


class Reindex(BaseModel):
    confirmed: bool = Field(default=False, description="Allow removing most of a source.")


class Rollback(BaseModel):
    version: int | None = Field(default=None, description="Else the one before the active one.")


class Pause(BaseModel):
    paused: bool


class Hiding(BaseModel):
    source: Name
    path: Name
    hidden: bool


class Actions(BaseModel):
    actions: list[AdminAction]


@router.get("/overview")
async def read_overview(caller: Admin) -> Overview:
    """Sources, index versions, the receipts of recent runs, and platform connections."""
    audience = await caller.services.access.audience(direct_address(caller.user))
    return await asyncio.to_thread(overview.overview, caller.services, audience)


@router.post("/reindex", status_code=202)
async def reindex(body: Reindex, caller: Admin) -> None:
    """Read the wiki again, in the background."""
    await moderation.request_reindex(caller.services, confirmed=body.confirmed)
    await caller.log("reindex", "confirm" if body.confirmed else "")


@router.post("/rollback")
async def rollback(body: Rollback, caller: Admin) -> Rollback:
    """Serve an earlier version until the next reindex. Removed pages stay removed."""
    version = await caller.services.database.call(roll_back, body.version)
    await caller.log("rollback", str(version.id))
    return Rollback(version=version.id)


@router.put("/paused", status_code=204)
async def pause(body: Pause, caller: Admin) -> None:
    """Stop answering everywhere, or start again."""
    await moderation.set_paused(caller.services, body.paused)
    await caller.log("pause" if body.paused else "resume")


@router.put("/hidden", status_code=204)
async def hide(body: Hiding, caller: Admin) -> None:
    """Hide a page at once and retract the replies that quoted it, or show it again."""
    if body.hidden:
        await asyncio.to_thread(browsing.read_page, await caller.view(), body.source, body.path)
        await moderation.hide(caller.services, body.source, body.path)
    else:
        await overview.unhide(caller.services, caller.user, body.source, body.path)
    await caller.log("hide" if body.hidden else "unhide", f"{body.source}/{body.path}")


@router.get("/access")
async def access(
    caller: Admin,
    kind: Literal["channel", "user"],
    id: Annotated[str, Query(pattern=_QUALIFIED, examples=["slack:C0123"])],
) -> Sight:
    """Which sources a channel or a user can see."""
    address = channel_address(id) if kind == "channel" else direct_address(id)
    return await overview.sight(caller.services, address)


@router.get("/actions")
async def actions(caller: Admin) -> Actions:
    """What admins did lately."""
    return Actions(actions=await overview.admin_log(caller.services, caller.user))
