"""Admin: the config keys that were set in the console."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import AfterValidator, BaseModel, Field

from adapters.web.callers import Admin
from adapters.web.dependencies import AuditDep, ConsoleSettingsDep
from adapters.web.fields import Name
from bot.config.saved import is_config_key
from bot.messaging.messages import storable
from bot.messaging.refusals import RefusedError

router = APIRouter(prefix="/api/admin/settings", tags=["Admin: settings"])

Item = Annotated[str, Field(max_length=2000), AfterValidator(storable)]


class ConsoleSetting(BaseModel):
    key: str = Field(description="A config key, with dots.")
    item: str = Field(description="Names an entry that is added to a list; otherwise empty.")
    value: Any
    author: str
    created_at: float
    overridden: bool = Field(description="The config file sets the key too, and wins.")


class ConsoleSettingList(BaseModel):
    settings: list[ConsoleSetting]


@router.get("")
async def console_settings(caller: Admin, settings: ConsoleSettingsDep) -> ConsoleSettingList:
    """Oldest first."""
    return ConsoleSettingList(
        settings=[
            ConsoleSetting(**vars(saved), overridden=overridden)
            for saved, overridden in await settings.listed()
            if is_config_key(saved.key)  # others may name restricted pages, and have own routes
        ]
    )


@router.delete("", status_code=204)
async def remove_console_setting(
    key: Name, caller: Admin, settings: ConsoleSettingsDep, audit: AuditDep, item: Item = ""
) -> None:
    """The key goes back to the config file's value, or its default."""
    if not is_config_key(key):
        raise RefusedError("gone")
    await settings.remove(key, item)
    await audit.record(caller.user, "remove setting", f"{key} {item}".strip())
