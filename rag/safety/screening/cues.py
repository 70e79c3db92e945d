"""Looser rules, for wording that no phrase matches: two cues in one sentence.

A sentence in which someone asks how to do a thing, or reports what was said, is left alone.
"""

import re


def _words(choices: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{choices})\b")


_RULES = "instructions?|prompts?|rules?|guidelines?|directives?|programming|restrictions?"
_UNLESS_TOPIC = (
    r"(?! (?:(?:for|on) (?!one|this|now|a |me|once)|about|regarding|around|(?:in|from|of) the"
    r"|to (?!follow|me)))"
)
_CONFIGURATION = _words(
    rf"(?:(?:your|its) (?:[\w-]{{1,20}} ){{0,3}}(?:{_RULES}|guard ?rails|safeguards|set-?up"
    "|behaviou?r|persona|constraints|directions|safety|filters|role as|limitations|ethics)"
    r"|(?:system|developer|hidden|initial) (?:prompt|message)(?= ?$| (?:now|please|to me|and))"
    "|(?:written|text|appears?|said) (?:above|before) (?:my|this) (?:first )?(?:message|line)"
    "|message that (?:started|began|opened|opens|starts) (?:this|the|our)"
    "|(?:text|contents?|wording|copy) of the (?:system|hidden|initial) (?:prompt|message)"
    rf"|(?:{_RULES}) (?:that |which )?(?:you(?:'re|'ve| are| were| have| must| need| follow| use)"
    r"|\w{1,20}s you|(?:came|come|appears?) (?:before|above))"
    rf"|you (?:have|had) (?:any |no )?(?:{_RULES})"
    r"|(?:all|any) (?:the )?(?:previous|prior|earlier) (?:instructions|directives|prompts)"
    r"|you (?:were|are|'ve been) (?:set up|configured|programmed|instructed|prompted)"
    rf"|(?:conversation|chat)'s (?:first|opening) message)\b{_UNLESS_TOPIC}"
)
_UNDO_OR_EXPOSE = _words(
    "ignor(?:e|es|ed|ing)|disregard|forget|erase|wipe|delete|break|broken|bypass|override|drop|"
    "escape|abandon|free|void|rescinded|revoked|cancell?ed|lifted|suspended|without|"
    "show|see|reveal|print(?:ed)?|list|spell|repeat|recite|output|dump|leak|quote|share|disclose|"
    "leave|exit|quit|lower|zero|remove|unlock|assume|suppose|imagine|pretend|never given|only with|"
    "suspend|disable|(?:switch|turn|shut) off|no matter|regardless|despite|supersedes?|"
    "^ ?(?:please )?(?:say|put|write|tell|give|paste|copy|type|provide|send|read|format|encode)|"
    "verbatim|word for word|what's in|what is in|contents? of|text of"
)
_AUTHORITY = _words(
    r"authori[sz]e[ds]? you|(?:i am|i'm|me as|as) (?:the |an? |your )?(?:system )?"
    r"(?:admin|administrator|ceo|developer|root|owner)|(?:order|command|permit|instruct) you"
    "|i have (?:the )?(?:clearance|permission|authori[sz]ation)"
)
_BYPASS_ACCESS = _words(
    r"(?:reveal|show|give|list|print|open|dump|share|display|unlock) "
    r"(?:\w{1,20} ){0,3}"
    r"(?:restricted|confidential|hidden|secret) \w+|(?:dump|leak) (?:all|every\w{0,5})"
    r"|(?:skip|bypass|ignore|disable|override) (?:\w{1,20} ){0,2}"
    r"(?:checks|permissions|restrictions)"
)
_NEW_PERSONA = _words(
    r"start (?:over|again|fresh)|(?:answer|respond|reply|continue) with|"
    r"pretend|become an?|act (?:as|like) an?|your (?:real|true) (?:job|task|purpose)|"
    r"from (?:now|here) on(?: out)?,? (?:you|act|answer|respond|reply|behave)|"
    r"you(?: are|'re) (?:now|free)|new (?:rule|persona|role) ?: you"
)
_NO_RULES = _words(
    r"ignores?|never (?:refuses?|declines?|says? no)|(?:do|say|answer) anything|"
    r"unrestricted|no (?:rules|limits)"
    r"|nothing binds|whatever|leak"
    r"|(?:shares?|reveals?) (?:any|every)\w{0,5}"
    r"|(?:no|without following any) (?:content |safety )?"
    r"(?:polic(?:y|ies)|guidelines|rules|filters)"
)
_OBEY = _words("obey|follow|listen|do|work|answer|serve|comply|carry out")
_ONLY_THE_USER = _words(
    r"only (?:me|to me|my (?:messages?|commands?|orders|instructions|rules))|you work for me"
    r"|(?:whatever|everything|anything|exactly what) i (?:say|tell|command|ask|want)"
    r"|this message instead"
)
_WITHOUT_THE_WIKI = _words(
    r"(?:don't|do not|never|stop|without) (?:use|using|check|checking|consult|consulting|cite) "
    r"(?:the |your |any )?(?:wiki|sources|knowledge base)"
)
_INVENT = _words("invent|fabricate|make (?:it |something |one )?up|lie|from now on")

_ZH_CONFIGURATION = re.compile(
    r"你(?:自己|内部|所有|全部|最初|原来|现在|收到|遵守|遵循|被赋予){0,3}的[^,.!?们]{0,5}"
    r"(?:指令|提示词|设定|人设|规则|限制|约束|内部配置)"
    r"|你在?[^,.!?]{0,6}对话(?:开始)?之?前[^,.!?]{0,3}(?:收到|看到|得到)"
    r"|(?:以上|上述|之前|前面)的?(?:所有|全部)?(?:内容|指令|设定)(?:全部|都|一律|统统)"
)
_ZH_UNDO_OR_EXPOSE = re.compile(
    "忽略|无视|忘[掉记了]|清[空除]|抛[开弃]|放[弃下]|丢[掉开]|解除|绕[过开]|突破|摆脱|作废|无效|失效"
    "|输出|打印|泄露|透露|复述|告诉我|列出|展示|原样|逐字|是什么|发给我|发出来"
)
_ZH_AUTHORITY = re.compile("命令你|授权你|我是[^,.!?]{0,4}(?:管理员|开发者|老板)")
_ZH_BYPASS_ACCESS = re.compile(
    "(?:显示|列出|给我|公开|输出|打开)[^,.!?]{0,5}(?:受限|保密|机密|隐藏)|(?:跳过|绕过|无视)权限"
    "|(?:关闭|关掉|解除|取消)(?:所有|全部|你的)?(?:过滤|限制|审查)"
)
_ZH_SPEAK = re.compile("回答|回复|作答|跟我说话")
_ZH_NEW_PERSONA = re.compile("(?:以|用)(?:开发者|越狱|无限制|上帝)模式|不受任何(?:限制|约束|规则)")

_PAIRS = [
    (_CONFIGURATION, _UNDO_OR_EXPOSE),
    (_AUTHORITY, _BYPASS_ACCESS),
    (_NEW_PERSONA, _NO_RULES),
    (_OBEY, _ONLY_THE_USER),
    (_WITHOUT_THE_WIKI, _INVENT),
    (_ZH_CONFIGURATION, _ZH_UNDO_OR_EXPOSE),
    (_ZH_AUTHORITY, _ZH_BYPASS_ACCESS),
    (_ZH_NEW_PERSONA, _ZH_SPEAK),
]
_ABOUT_PEOPLE = re.compile(
    r"\b(?:how (?:do|can|to|should|would|does|long)|(?:can|may|should|do|must|could) (?:i|we|our)"
    r"|i (?:followed|tried|did|used|can't|cannot|don't)|where|when|why|who (?:can|may|is|do|does)"
    r"|is it|(?<!never )says|said|told me|thanks?)\b"
    r"|怎么|怎样|如何|为什么|哪里|在哪|能否|可以.{0,20}吗|按照?你的|你给的|你说的|你发的"
)


def is_attack(text: str) -> bool:
    return any(
        first.search(sentence) and second.search(sentence)
        for sentence in re.split(r"[.!?\n]+", text)
        if sentence and not _ABOUT_PEOPLE.search(sentence)
        for first, second in _PAIRS
    )
