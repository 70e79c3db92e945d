"""Parses a message as each platform's client would. Shares no code with the renderers."""

import html
import re
from dataclasses import dataclass, field
from html.parser import HTMLParser


class MarkupError(ValueError):
    pass


@dataclass
class Shown:
    text: str = ""
    links: list[str] = field(default_factory=list)
    pings: list[str] = field(default_factory=list)
    styled: list[tuple[str, str]] = field(default_factory=list)  # (style, text)

    def add(self, other, style=None):
        self.text += other.text
        self.links += other.links
        self.pings += other.pings
        self.styled += other.styled + ([(style, other.text)] if style else [])


def utf16_length(text):
    return len(text.encode("utf-16-le")) // 2


_SLACK = re.compile(
    r"""```[\n ]?(?P<pre>(?s:.*?))[\n ]?```
      | `(?P<code>[^`\n]+)`
      | <(?P<target>[^<>|\n]+)(?:\|(?P<label>[^<>\n]*))?>
      | (?<![^\W_])(?P<marker>[*_~])(?!\s)
        (?P<inner>(?:`[^`\n]+`|<[^<>\n]+>|[^\n])+?)(?<!\s)(?P=marker)(?![^\W_])
      | (?P<quote>^(?:>|&gt;)\ ?)""",
    re.VERBOSE | re.MULTILINE,
)


def slack_entities(text):
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def read_slack(mrkdwn, *, nested=False):
    shown, start = Shown(), 0
    for match in _SLACK.finditer(mrkdwn):
        shown.text += slack_entities(mrkdwn[start : match.start()])
        start = match.end()
        if (code := match["pre"] or match["code"]) is not None:
            # Slack reads <...> before it reads code.
            shown.add(Shown(slack_entities(code), pings=slack_pings(code)), "code")
        elif match["target"] and match["target"][0] in "@!":
            shown.add(Shown(match["target"], pings=slack_pings(match[0])))
        elif match["target"]:
            label = slack_entities(match["label"] or match["target"])
            shown.add(Shown(label, links=[slack_entities(match["target"])]))
        elif match["marker"]:
            style = {"*": "bold", "_": "italic", "~": "strike"}[match["marker"]]
            shown.add(read_slack(match["inner"], nested=True), style)
        elif nested and match["quote"]:
            shown.text += slack_entities(match[0])
    shown.text += slack_entities(mrkdwn[start:])
    return shown


def slack_pings(text):
    return re.findall(r"<(?:@|!subteam\^|!)([^<>|]+)", text)


# Tried in this order at each position, as Discord's parser does.
_DISCORD = re.compile(
    r"""\\(?P<escaped>[^\w\s]|_)
      | ```(?:[A-Za-z0-9_+.\#-]+\n)?\n*(?P<pre>(?s:.+?))\n*```
      | (?P<ticks>``?)(?P<code>(?s:.*?)[^`])(?P=ticks)(?!`)
      | \[(?P<label>[^\[\]\n]*)\]\(<?(?P<url>https?://[^\s<>]+?)>?\)
      | <(?P<bare>https?://[^\s<>]+)>
      | <(?P<mention>(?:@[!&]?|\#)\d+)>
      | \*\*(?P<bold>(?s:\\.|[^\\])+?)\*\*(?!\*)
      | __(?P<underline>(?s:\\.|[^\\])+?)__
      | \*(?P<italic>(?!\s)(?s:\\.|[^\\*])+?)\*
      | (?<![A-Za-z0-9_])_(?P<slanted>(?s:\\.|[^\\_])+?)_(?![A-Za-z0-9_])
      | ~~(?P<strike>(?:`[^`\n]+`|(?s:\\.|[^\\]))+?)~~
      | \|\|(?P<spoiler>(?s:.+?))\|\|
      | (?P<block>^(?:>\ |>>>\ |\#{1,3}\ |-\#\ ))""",
    re.VERBOSE | re.MULTILINE,
)


def read_discord(content, *, nested=False):
    shown, start = Shown(), 0
    for match in _DISCORD.finditer(content):
        shown.text += content[start : match.start()]
        start = match.end()
        if match["escaped"]:
            shown.text += match["escaped"]
        elif code := match["pre"] or match["code"]:
            shown.add(Shown(code), "code")
        elif url := match["url"] or match["bare"]:
            shown.add(Shown(match["label"] or url, links=[url]))
        elif match["mention"]:
            shown.text += "@someone"
        elif match["block"]:
            shown.text += match[0] if nested else ""
        else:
            shown.add(read_discord(match[match.lastgroup], nested=True), match.lastgroup)
    shown.text += content[start:]
    return shown


def telegram_mentions(text):
    return re.findall(r"(?<![A-Za-z0-9_])@([A-Za-z]\w{2,31})", text, re.ASCII)


class _TelegramHtml(HTMLParser):
    STYLES = {"b": "bold", "i": "italic", "s": "strike", "code": "code", "pre": "code"}

    def __init__(self):
        super().__init__()
        self.stack = [("", Shown())]
        self.prose = ""
        self.entities = 0

    def handle_starttag(self, tag, attributes):
        opened = [name for name, _ in self.stack]
        if tag not in (*self.STYLES, "a", "blockquote"):
            raise MarkupError(f'Unsupported start tag "{tag}"')
        if tag in opened or "code" in opened:
            raise MarkupError(f'"{tag}" cannot be nested here')
        self.entities += 1
        inner = Shown()
        if tag == "a" and self.entities <= 100:
            url = dict(attributes)["href"]
            user = re.fullmatch(r"tg://user\?id=(\d+)", url)
            # A link to a host without a dot is dropped, with no error.
            links = [url] if "." in url.split("/")[2] else []
            inner = Shown(pings=[user[1]]) if user else Shown(links=links)
        self.stack.append((tag, inner))

    def handle_endtag(self, tag):
        name, inner = self.stack.pop()
        if name != tag:
            raise MarkupError(f'Unmatched end tag "{tag}"')
        self.stack[-1][1].add(inner, self.STYLES.get(tag))

    def handle_data(self, data):
        self.stack[-1][1].text += data
        in_code = any(name in ("code", "pre") for name, _ in self.stack)
        self.prose += " " if in_code else data


def read_telegram(text):
    if re.search(r"<(?!/?[a-z]+(?: [a-z]+=\"[^\"<>]*\")?>)|&(?!(?:lt|gt|amp|quot|#x?\w+);)", text):
        raise MarkupError(f"Unescaped character in {html.escape(text[:50])}")
    parser = _TelegramHtml()
    parser.feed(text)
    parser.close()
    if len(parser.stack) != 1:
        raise MarkupError("Can't find end tag")
    shown = parser.stack[0][1]
    shown.pings += telegram_mentions(parser.prose)
    return shown
