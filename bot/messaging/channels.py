"""The settings that hold at an address."""

from bot.config.channels import is_direct_id
from bot.config.settings import ChannelSettings, Config
from bot.messaging.messages import Address


def settings_at(config: Config, address: Address) -> ChannelSettings:
    """Defaults are for channels, so `"*": {mode: off}` leaves direct messages working."""
    if address.reach == "direct" or is_direct_id(address.place):
        return config.channels.get(address.place) or ChannelSettings()
    return config.channel(address.platform, address.channel)


def is_shadowed(config: Config, address: Address) -> bool:
    """Whether others would see a reply there, in a channel where the bot must stay unseen."""
    return not address.private and settings_at(config, address).mode == "shadow"


def unprompted_threshold(config: Config, address: Address, *, in_thread: bool = False) -> float:
    """The confidence that a message needs to be answered when nobody asked the bot. A pilot does
    not try what people say in a thread, so there a channel's own value can only raise it."""
    channel, search = settings_at(config, address), config.search
    asked = search.min_confidence if channel.min_confidence is None else channel.min_confidence
    usual = max(asked, search.strict_confidence)
    if channel.strict_confidence is None:
        return usual
    return max(channel.strict_confidence, usual if in_thread else 0)
