"""Messages as the bot sees them, whatever the platform.

Ids of users, channels and groups are the platform's own, without the `slack:` prefix that the
config uses.
"""

from typing import Literal

from pydantic import BaseModel


class Address(BaseModel, frozen=True):
    """Where a reply goes. It is stored, so it must be enough to post with after a restart."""

    platform: str
    channel: str  # what config and `visible_to` name: for a thread or a topic, its parent
    thread: str | None = None
    user: str = ""  # who asked; empty for a post that nobody asked for
    reach: Literal["channel", "direct", "ephemeral"] = "channel"
    details: dict[str, str] = {}  # the adapter's own, such as a server id or a response URL

    @property
    def private(self) -> bool:
        return self.reach != "channel"

    @property
    def place(self) -> str:
        """The channel as the config names it."""
        return f"{self.platform}:{self.channel}"

    @property
    def asker(self) -> str:
        """The user as the config names them."""
        return f"{self.platform}:{self.user}"


def direct_address(user: str) -> Address:
    """The private address of a user, who is named as in the config."""
    platform, _, name = user.partition(":")
    return Address(platform=platform, channel="", user=name, reach="direct")


def channel_address(channel: str) -> Address:
    platform, _, name = channel.partition(":")
    return Address(platform=platform, channel=name)


class Incoming(BaseModel, frozen=True):
    id: str  # the message or interaction; the same for a retry or an edit
    address: Address
    # Names the session: a thread, a reply chain, or all unthreaded direct messages of a user.
    conversation: str
    kind: Literal["message", "command", "button"] = "message"
    # Plain text. A message without the bot's mention, what follows `/wiki`, or a button's action.
    text: str
    # Untrusted text that comes with the message but that its sender did not type: a forward, the
    # message replied to or its quoted part, a shortcut's message. The most meant comes last.
    context: tuple[str, ...] = ()
    addressed: bool = True  # a mention, a direct message or a reply to the bot
    in_thread: bool = False  # something came before it in the conversation
    to_others: bool = False  # it mentions, or replies to, another person
    in_group_chat: bool = False  # a direct conversation of several people
    has_attachment: bool = False
    from_menu: bool = False  # the command was picked from a list, so it is never a question
    from_bot: bool = False  # a workflow or another bot mentioned ours; `address.user` is its id
    user_name: str = ""
    locale: str = ""  # of the user's client, if the platform provides it


class PastMessage(BaseModel, frozen=True):
    """A message from a channel's history."""

    incoming: Incoming
    sent_at: float
    has_thread: bool = False  # the thread has the message's id


def session_key(incoming: Incoming) -> str:
    """A private session has its own key, even if it shares the conversation id of a thread."""
    address = incoming.address
    key = f"{address.platform}:{incoming.conversation}"
    return f"{key} {address.user}" if address.private else key


class Button(BaseModel, frozen=True):
    label: str
    action: str  # at most 64 ASCII characters; comes back as the text of an Incoming


class Reply(BaseModel, frozen=True):
    markdown: str  # untrusted: it may never ping, unfurl or break the platform's markup
    buttons: tuple[Button, ...] = ()
    notify: tuple[str, ...] = ()  # users or groups from the config, to be pinged on purpose
    brief: bool = False  # a short confirmation of a button press, which may be shown as a toast


class Post(BaseModel, frozen=True):
    """A reply with its destination."""

    address: Address
    reply: Reply
    turn_id: str | None = None  # the answer that it shows


class ThreadMessage(BaseModel, frozen=True):
    """What a person or another bot wrote in a thread, as a reader sees it."""

    user: str
    text: str
    typed: bool = True  # by that person. False for a bot's text, a forward or a link's preview


class HomeSection(BaseModel, frozen=True):
    """A part of the page that a person sees on opening the bot."""

    title: str
    markdown: str  # untrusted, like a reply's


def storable(text: str) -> str:
    """Neither database accepts a lone surrogate, and PostgreSQL accepts no NUL."""
    return text.encode(errors="replace").decode().replace("\0", " ")
