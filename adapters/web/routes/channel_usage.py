"""Admin: how the bot does in each channel."""

from datetime import timedelta, timezone

from fastapi import APIRouter
from pydantic import BaseModel

from adapters.web.callers import Admin
from adapters.web.dependencies import PilotChannelsDep
from adapters.web.routes.activity import Days, Offset
from bot.pilot.channels import ChannelUsage

router = APIRouter(prefix="/api/admin", tags=["Admin: activity"])


class ChannelUsageList(BaseModel):
    channels: list[ChannelUsage]


@router.get("/usage/channels")
async def usage_by_channel(
    caller: Admin, channels: PilotChannelsDep, days: Days = 14, utc_offset: Offset = 0
) -> ChannelUsageList:
    """Each channel's questions, answers and votes, with its mode and threshold."""
    zone = timezone(timedelta(minutes=utc_offset))
    return ChannelUsageList(channels=await channels.usage(days, zone))
