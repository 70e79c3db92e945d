"""Recognising greetings, thanks and questions about the bot, which need no search."""

import re
import unicodedata
from typing import Literal

from rag.text.wordlists import any_of, word_list

Smalltalk = Literal["greeting", "thanks", "about"]

# A message is small talk only when these phrases make up all of it.
_PHRASES: dict[Smalltalk, str] = {
    "about": r"""
        (who|what)\ (are|r)\ (you|u) | what\ (can|do)\ (you|u)\ (do|know|help\ (me\ )?with)
        | how\ (do\ you\ work|(do|can)\ i\ use\ you|can\ you\ help(\ me)?)
        | what\ can\ i\ ask(\ you)?
        | are\ you\ (a\ |an\ )?(bot|robot|human|real|ai) | what(s|\ is)\ your\ name
        | (can\ you\ )?help(\ me)? | introduce\ yourself
        | [你您]是(谁|誰|什么|什麼|机器人|機器人)
        | [你您](能|会|會|可以)(帮我|幫我)?(做|干)些?(什么|什麼|啥)
        | [你您]叫(什么|什麼)(名字)? | 介绍一?下你?自己 | 帮助 | 幫助 | 怎么用你?
    """,
    "thanks": r"""
        (many\ )?(thank\ (you|u)|thanks?|thankyou|thx|thnx|tysm|ty|cheers)
        (\ for\ (that|this|(the|your)\ (help|answer|info|link)|helping))?
        | (much\ )?appreciated | (i\ )?appreciate\ (it|that) | got\ it | gotcha
        | i\ see | understood
        | (that\ |this\ |it\ )?(helps|helped|works|worked|makes\ sense) | sounds\ good | will\ do
        | (thats\ |that\ (is|was)\ )?(very\ |really\ |super\ )?
          (great|perfect|awesome|cool|nice|helpful|excellent|brilliant|good\ to\ know)
        | ok(ay)? | kk? | alright | noted | never\ ?mind | nvm | (good)?bye
        | see\ (you|ya)(\ later)?
        | good\ (night|bot|job) | have\ a\ (good|nice|great)\ (day|one|weekend)
        | (非常|十分|太)?(谢谢|謝謝|感谢|感謝|多谢|多謝|谢|謝)([你您]的?(帮助|回答|解答)?)? | 辛苦
        | (?<![你您们家上午])好的? | 收到 | 明白 | 知道 | 了解 | 懂 | 嗯
        | 太[好棒] | 再见 | 再見 | 拜拜 | 晚安
    """,
    "greeting": r"""
        hi+ | hello+ | hey+ | hiya | howdy | yo | greetings | (good\ )?(morning|afternoon|evening)
        | how\ are\ (you|u)(\ doing)?(\ today)? | hows\ it\ going | whats\ up | are\ you\ there
        | [你您]们?好 | 大家好 | 嗨 | 哈[喽啰囉] | (早上|上午|中午|下午|晚上)好 | 早安? | 在[吗嗎么]
    """,
}
_FILLER = any_of(word_list("smalltalk_fillers", "en", "zh"))
_PATTERNS = {
    kind: re.compile(rf"(?<![a-z])(?:{phrases})(?![a-z])", re.VERBOSE)
    for kind, phrases in _PHRASES.items()
}
_FILLERS = re.compile(rf"(?<![a-z])(?:{_FILLER})(?![a-z])")
_LONGEST = 80


def classify_smalltalk(message: str) -> Smalltalk | None:
    if len(message) > _LONGEST:
        return None
    text = unicodedata.normalize("NFKC", message).casefold()
    text = re.sub(r"['’]|(?<!\w):[a-z0-9_+-]+:(?!\w)|^\+1$", "", text)  # :emoji: as Slack sends it
    rest = " ".join(re.findall(r"\w+", text))
    if not rest:
        return "about" if "?" in text else "thanks"
    found: list[Smalltalk] = []
    for kind, pattern in _PATTERNS.items():
        rest, count = pattern.subn(" ", rest)
        if count:
            found.append(kind)
    return found[0] if found and not _FILLERS.sub("", rest).strip() else None
