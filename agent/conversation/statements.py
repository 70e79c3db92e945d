"""Finding what people say about themselves, and what each statement is about."""

import re
from collections.abc import Callable

from rag.text.scripts import is_cjk
from rag.text.terms import fold
from rag.text.words import content_stems, words

_I_AM = r"i(?:'m|m| am)(?: now| currently| also| still)?"
_I = r"i(?:'ve| have)?(?: now| currently| usually| mostly| just| recently)?"
_ATTRIBUTES = (
    r"name|manager|boss|supervisor|team|department|office|role|title|job title|grade|level|"
    r"time ?zone|location|city|country|language|start date|cost cent(?:er|re)|operating system|os"
)
_TEAM = r"(?:team|department|dept|squad|division|group|unit)"
_TEMPORARY = r"\b(?:not|n't|wrong|broken|missing|out|away|sick|leaving|asking|bit|little)\b"

# The first match names the topic. Temporary states ("I am locked out") match nothing.
_TOPICS = [
    (topic, re.compile(pattern))
    for topic, pattern in [
        ("team", rf"(?:{_I_AM}|{_I} (?:work|moved|joined))\b.{{1,40}}\b{_TEAM}$"),
        ("office", rf"(?:{_I_AM}|{_I} (?:work|sit|moved)) (?:based )?(?:in|at|from|to) .+ office$"),
        ("office", rf"{_I} work (?:(?:in|at|from|out of) .+|remotely)"),
        (
            "office",
            rf"(?:{_I_AM} (?:based|located) (?:in|at)|{_I} (?:relocated|transferred) to) .+",
        ),
        ("office", rf"{_I} moved to .+"),
        ("home", rf"{_I} live in .+"),
        ("hours", rf"(?:{_I} work|{_I_AM}) (?:part|full)[- ]time$"),
        ("role", rf"(?:{_I_AM}|{_I} work as) an? (?!.*{_TEMPORARY})[\w-]+(?: [\w-]+){{0,2}}$"),
        ("manager", rf"{_I} report to .+"),
        ("computer", rf"(?:{_I} use|{_I_AM} on) (?:an? )?(?:mac|windows|linux|ubuntu)\w*$"),
        ("", rf"my ({_ATTRIBUTES}) is (?!.*{_TEMPORARY})\S+(?: \S+){{0,3}}$"),
        (
            "team",
            r"我(?:现在|目前)?(?:在|是|属于|调到了?).{1,12}(?:部门?|团队|组)(?:工作|上班|的|了)?$",
        ),
        ("office", r"我(?:现在|目前)?在.{1,16}(?:工作|上班|办公室?)了?$"),
        ("office", r"我(?:已经)?(?:调|搬)到了?.{1,16}$"),
        ("home", r"我(?:现在|目前)?住在.{1,16}$"),
        ("role", r"我(?:现在|目前)?是(?:一[名个位].{1,10}|.{0,8}(?:生|师|员|员工|经理))$"),
        ("name", r"我叫.{1,4}$"),
        ("", r"我的(名字|经理|主管|导师|部门|团队|职位|专业|办公室|时区)是.{1,16}$"),
    ]
]
_SAME_TOPIC = {
    **dict.fromkeys(["boss", "supervisor", "经理", "主管"], "manager"),
    **dict.fromkeys(["department", "部门", "团队"], "team"),
    **dict.fromkeys(["location", "办公室"], "office"),
    **dict.fromkeys(["title", "job title", "职位"], "role"),
    **dict.fromkeys(["os", "operating system"], "computer"),
    "time zone": "timezone",
    "名字": "name",
}
_OPENER = re.compile(
    r"^(?:(?:hi|hey|hello|fyi|btw|by the way|actually|also|and|so|oh|ok|now|please|"
    r"(?:remember|note)(?: that)?)\b[\s,:]*|(?:你好|对了|其实|请?记住)[，,：:]?)+",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"(?<=[?？])|[.!;,](?:\s+|$)|[。！；，\n]|\s(?:and|but|so)\s+(?=I\b|(?-i:[a-z]))",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    r"[?？]|\b(?:what|which|where|when|how|who|why|if|need|want|can|do|should|tell|please)\b"
    r"|[吗呢哪谁]|什么|怎么|多少|是不是|是否|需要|想"
)
_HYPOTHETICAL = re.compile(r"\b(?:if|suppose|say|said|says|imagine|assume)\b|如果|假如|假设|要是")
_LONGEST = 120
# These leave no room for a complaint.
_CLOSED_TOPICS = ("hours", "computer")
_WORKPLACES = (" office", " remotely", "办公室", "工作", "上班")


def find_statements(message: str) -> tuple[list[str], bool]:
    """The lasting facts that a message states, and whether it holds nothing else."""
    if _HYPOTHETICAL.search(fold(message)):
        return [], False
    clauses = [_OPENER.sub("", clause.strip()) for clause in _CLAUSE_END.split(message)]
    clauses = [clause for clause in clauses if words(clause)]
    facts = [
        clause
        for clause in clauses
        if len(clause) <= _LONGEST and not _QUESTION.search(fold(clause)) and _known_topic(clause)
    ]
    return facts, bool(facts) and len(facts) == len(clauses)


def worth_keeping(message: str, is_name: Callable[[str], bool]) -> str | None:
    """A statement that the bot may offer to remember. It must name something, or it could as
    well be "my manager is bullying me" or "I live in fear"."""
    for fact in find_statements(message)[0]:
        names = (word for word in fact.split()[1:] if word[0].isupper() or is_name(word))
        is_closed = _known_topic(fact) in _CLOSED_TOPICS or fold(fact).endswith(_WORKPLACES)
        if is_closed or any(word != "I" for word in names):
            return fact
    return None


def topic_of(fact: str) -> str:
    """A new fact replaces an older one with the same topic. The topic's hash is stored, so the
    result for a given fact must not change."""
    fact = _OPENER.sub("", fact)
    if topic := _known_topic(fact):
        return topic
    if subject := re.match(r"my (.{1,40}?) (?:is|are) |我的(.{1,10}?)是", fold(fact)):
        return subject[1] or subject[2]
    # "I park in bay 12" and "I park in bay 7" differ only in a number, so they share a topic.
    template = re.sub(r"\d+", "#", fold(fact))
    return (
        " ".join(words(template) if is_cjk(template) else sorted(content_stems(template)))
        or template
    )


def _known_topic(clause: str) -> str | None:
    text = re.sub(r"\s+(?:now|these days)$", "", fold(clause).rstrip(".!。 "))
    for topic, pattern in _TOPICS:
        if match := pattern.match(text):
            return topic or _SAME_TOPIC.get(match[1], match[1])
    return None
