"""Telling the words that name a subject from those that only frame a question about it."""

import re
from dataclasses import dataclass

from rag.text.terms import STOP_WORDS, UNSPACED, UNSPACED_RUN, terms

TOKEN = re.compile(rf"[{UNSPACED}]+|[^\W{UNSPACED}]+(?:[.'’-][^\W{UNSPACED}]+)*")
FILLERS = frozenset(
    terms(
        """actually again all also anyone anything big else even ever exactly far get give go got
        guys happen hey hi instead know like long make many mean more much need no not now often ok
        okay one only other out really same someone something soon still take tell thanks thing
        too up use usually want way well work yes yet
        article doc documentation help idea info information page policy question quick wiki"""
    )
)
# What one can ask about almost anything.
ASPECTS = frozenset(
    terms(
        """address amount apply approval approve ask book cancel change charge close contact
        cost date deadline detail due eligible end example exception expire fee find fix form free
        hours include last limit link mandatory max maximum min minimum number open own owner pay
        price process renew request required rule set start step time"""
    )
)
CHINESE_FILLERS = re.compile(
    "怎么样|怎么|怎样|如何|什么|多少|多久|多大|多长|几点|哪里|哪儿|哪些|可以|能不能|需要|请问|情况"
    "|那么|这个|那个|这些|那些|是否|有没有|还有|一下|时候|我们|[那这它我你的了吗呢啊吧呀是有在能会要去从到"
    "哪几啥咋谁和与把被给还都也就]"
)
CHINESE_ASPECTS = re.compile(
    "开门|关门|上班|下班|营业|时间|价格|费用|收费|免费|地址|位置|电话|申请|办理|预约|取消|截止|期限|材料"
    "|流程|步骤|条件|限制|上限|联系|审批|过期|领取|最多|最少|[钱办好拿走找用交带开关个次天]"
)


@dataclass(frozen=True)
class Word:
    """A word, or in Chinese a stretch between function words."""

    text: str
    start: int
    end: int

    @property
    def is_chinese(self) -> bool:
        return bool(UNSPACED_RUN.match(self.text))

    @property
    def is_aspect(self) -> bool:
        if self.is_chinese:
            return len(CHINESE_ASPECTS.sub("", self.text)) < 2
        return ASPECTS.issuperset(terms(self.text))


def content_words(text: str) -> list[Word]:
    blanked = CHINESE_FILLERS.sub(lambda match: " " * len(match[0]), text)
    return [
        Word(match[0], match.start(), match.end())
        for match in TOKEN.finditer(blanked)
        if match[0].lower() not in STOP_WORDS and not FILLERS.issuperset(terms(match[0]))
    ]


def subject_words(text: str) -> list[Word]:
    return [word for word in content_words(text) if not word.is_aspect]


def word_count(words: list[Word]) -> float:
    """A Chinese word is about two characters."""
    return sum(len(word.text) / 2 if word.is_chinese else 1 for word in words)
