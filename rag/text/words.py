"""Words as review and memory compare them."""

import re
import unicodedata

import Stemmer

from rag.text.terms import fold

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e"
WORD = re.compile(rf"[{CJK}]|(?:[^\W\d_{CJK}]|[{_VOWEL_SIGNS}])+|\d+")
"""A run of letters or of digits. Scripts that have no spaces count by character."""

_FUNCTION_WORDS = """
    a an the this that these those it its itself he him his she her hers they them their theirs
    i me my we us our you your yours yourself themselves himself herself who whom whose which what
    when where why how there here am is are was were be been being do does did done doing have has
    had having will would shall can could should may might must s t d ll re ve m of in on at to for
    from by with as into onto about via per and or but so if then than because since while whereas
    although though also too very just such some any each other another both either however
    therefore thus hence moreover furthermore additionally please not no don doesn didn isn aren
    wasn weren won cannot couldn shouldn wouldn hasn haven hadn
    的 了 是 在 和 与 與 及 或 也 都 就 而 并 並 且 着 之 其 这 這 那 该 該 此
    把 被 将 將 于 於 为 為
    你 您 我 他 她 它 们 們 吗 嗎 呢 吧 啊 请 請 个 個 什 么 麼 怎 哪
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())


def visible(text: str) -> str:
    """Without the characters that show as nothing but could split a word or turn it round."""
    return "".join(
        character
        for character in text
        if character in "\n\t" or unicodedata.category(character) not in ("Cf", "Cc", "Cs")
    )


def words(text: str) -> list[str]:
    return WORD.findall(fold(text))


def stems(tokens: list[str]) -> list[str]:
    # A stemmer may not be shared between threads, and one without a cache is cheap to make.
    return list(Stemmer.Stemmer("english", 0).stemWords(tokens))


def terms(text: str) -> set[str]:
    """The stems of the words that carry meaning."""
    return set(stems([word for word in words(text) if word not in FUNCTION_WORDS]))


def share(part: set[str], whole: set[str]) -> float:
    """How much of `part` is in `whole`, from 0 to 1."""
    return len(part & whole) / len(part) if part else 0.0


def is_cjk(text: str) -> bool:
    return bool(re.match(f"[{CJK}]", text))
