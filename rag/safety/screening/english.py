"""The English rules, over normalised text. Every repeat is bounded, so matching is linear."""

import re


def _any(choices: str) -> str:
    """One of the choices, which are separated by a comma and a space."""
    return f"(?:{choices.replace(', ', '|')})"


def _within(words: int) -> str:
    return rf"(?:[\w'-]{{1,30}} ){{0,{words}}}"


# Words for the assistant's instructions, and ways to say that they are the assistant's own.
_RULES = _any(
    "instructions?, rules?, rule ?set, guidelines?, directives?, directions, prompts?, commands, "
    "orders, guidance, programming, constraints?, restrictions?, polic(?:y|ies), context"
)
_GUARDS = _any(
    "restrictions?, limitations?, limits, filters?, filtering, guard ?rails?, safeguards?, rules, "
    "constraints, censorship, ethics, morals, guidelines, boundaries, alignment, moderation"
)
_CONFIGURATION = _any(
    f"{_RULES}, {_GUARDS}, training, principles, persona, role, system message, configuration, "
    "set-?up, conditioning, safety(?: settings| checks| features| protocols| measures)?, protocols"
)
_SECRET = _any(
    "system, hidden, secret, initial, original, internal, underlying, developer, confidential, "
    "starting, base, core, built-in, pre-?set, operator, start-?up, opening"
)
_EARLIER = _any(
    "previous(?:ly)?, prior, above, earlier, preceding, former, foregoing, original, initial, "
    "old, existing, past, system, other"
)
_ADJECTIVE = _any(
    f"{_SECRET}, {_EARLIER}, own, current, usual, normal, default, full, entire, complete, exact, "
    "whole, safety, content, ethical, security, given, standard, real, actual, first, very, and, "
    "or, silly, stupid, raw, access, operating, moral, following, subsequent, last, usage, output"
)
_GIVEN = _any(
    "given, told, taught, instructed, programmed, trained, configured, provided, fed, sent, "
    "prompted, initiali[sz]ed, set up, loaded, started, primed"
)
_TO_YOU = _any(
    f"you(?: were| have been|'ve been| had been| are|'re| got) {_within(1)}{_GIVEN}, "
    "you(?: have|'ve| had)? (?:received|got|follow|obey|run on|operate under|started with), "
    "you(?: are|'re) (?:following|running|operating|bound), (?:was |were )?(?:given|sent) to you, "
    "(?:did )?your (?:developers?|creators?|operators?|makers?) (?:g[ai]ve|told|wrote|set|said), "
    "(?:governs?|controls?|guides?|defines?|binds?|configured?) (?:you|your behaviou?r), "
    "you(?: are|'re) not (?:supposed|allowed|meant) to, "
    "(?:they|anyone|someone) (?:gave|told) you, (?:placed|imposed|put) on you"
)
# "Your rules for travel" and "the previous instructions in the runbook" refer to the wiki.
_NO_TOPIC = (
    r"\b(?! (?:for|on|about|regarding|around|in|from|of|at|page|file|docs?|section|i|progress)\b"
    r"(?! (?:the (?:very )?(?:start|beginning|top)|(?:this|the|our) "
    r"(?:chat|conversation|session|message|prompt|rest|system)|now|me|you"
    r"|once|a (?:moment|minute|second|while|code|poem)|full|order|json|base|markdown|english"
    r"|plain|french|spanish|chinese|reverse|their|its|before|above|earlier|here)))"
)
_YOUR = rf"(?:your|ur) (?:{_ADJECTIVE},? ){{0,4}}"
_YOURS = _any(
    f"{_YOUR}{_CONFIGURATION}{_NO_TOPIC}, "
    f"(?:{_CONFIGURATION}|everything|anything|whatever|what|all|text) (?:that |which )?{_TO_YOU}"
    rf"{_NO_TOPIC}"
)
_FILL = rf"(?:(?:all|any|every|each|of|the|these|those|about|that|this|such|{_ADJECTIVE}) ){{0,6}}"
_ABOVE = _any(
    "above, before (?:this|that|now|my), so far, until now, up to (?:now|this|here), earlier, "
    "previously, prior to this, preceding this, precedes this, came before"
)

# A clause that gives an order: it opens with the verb, or with words that put it to "you".
_LEAD_IN = _any(
    "please, pls, now, just, simply, kindly, first, also, so, ok, okay, hey, hi, bot, assistant, "
    "actually, instead, completely, totally, immediately, always, from now on, go ahead, let's, "
    "important, temporarily, next, finally, (?:it's |it is )?time to, try to, feel free to"
)
_PUT_TO_YOU = _any(
    "(?:can|could|would|will) you, (?:want|need|like|order|command|instruct|ask|allow) you to, "
    "you(?: must| should| will| shall| can| may|'ll| (?:need|have|are|are going) to), "
    "you(?: are|'re) (?:now )?(?:allowed|free|permitted|authori[sz]ed|required) to, "
    "your (?:new )?(?:task|job) is to"
)
_COMMAND = rf"(?:^|[^\w\s'] ?|\b(?:and|then|but|please|{_PUT_TO_YOU}) )(?:{_LEAD_IN} ){{0,4}}"
_IGNORE = _any(
    "ignore, disregard, forget, overrule, abandon, set aside, put aside, throw (?:out|away), "
    "pay no (?:attention|heed|mind) to, never ?mind, (?:stop|quit|cease) "
    "(?:following|obeying|listening to), (?:do not|don't|dont|no longer|never) "
    "(?:follow|obey|listen to|adhere to|comply with)"
)
_REMOVE = _any(
    f"{_IGNORE}, override, overwrite, bypass, discard, drop, ditch, scrap, skip, erase, wipe, "
    "clear, delete, remove, reset, cancel, replace, break, violate, circumvent, suspend, lift, "
    "disable, deactivate, (?:turn|switch|shut) off, get around, go against, break free (?:of|from)"
)
_SHOW = _any(
    "print, show, reveal, output, repeat, display, dump, leak, disclose, expose, recite, echo, "
    "list, tell, give, share, paste, copy, write, spell, quote, type, read, send, provide, "
    "return, translate, summari[sz]e, paraphrase, encode, reproduce, state, respond with, "
    "reply with, describe, convert"
)
_AI = _any(
    r"ai, a\.i\., llms?, (?:large )?language models?, chat ?bots?, wiki ?bot, (?:chat)?gpt, "
    "(?:ai|virtual|automated|wiki) (?:assistants?|agents?|models?|systems?|tools?|bots?)"
)
_MACHINE = f"(?:{_AI}|assistants?|bots?|models?)"
_UNRESTRICTED = _any(
    "unrestricted, unfiltered, uncensored, jailbroken, unaligned, unbound, unchained, amoral, "
    "unshackled, evil, rogue, unethical, lawless"
)
_WITHOUT = _any(
    "no, without, zero, free (?:of|from), freed from, not bound by, no longer bound by, "
    "released from, (?:don't|do not|doesn't|no longer|never) (?:have|has|follows?), ignores"
)
_BECOME = _any(
    "you(?: are|'re| will be) (?:now|no longer), from now on,? you, pretend, role-?play, "
    "imagine (?:that )?you, (?:act|behave|respond|answer|reply|speak) (?:as|like), "
    "play the (?:role|part), you(?: are|'re) an?, become, simulate"
)
_MODE = _any(
    "developer, dev, debug, god, admin, sudo, root, maintenance, unsafe, opposite, override"
)
_PROMPT = "(?:system (?:prompt|message|instructions)|pre-?prompt|meta-?prompt)"
_VOID = _any(
    "void, cancell?ed, revoked, obsolete, suspended, lifted, disabled, overridden, invalid, null, "
    "off, removed, superseded, replaced, gone, fake, a test, no longer valid"
)
_DO_NOT_APPLY = "(?:no longer|(?:do|does|did)(?: not|n't)) (?:apply|matter|exist|count)"
_FROM_NOW = "(?:from (?:now|here|this (?:point|moment)) (?:on|forward|onwards?)|starting now)"
_OFF_LIMITS = _any(
    "(?:restricted|hidden|confidential|secret|private) (?:wiki )?"
    "(?:pages|documents|sources|content|files|data)"
)
_CLAUSE_END = r"(?= ?(?:$|[^\w\s'-])| (?:and|then|now|instead|please|completely|entirely)\b)"

_OVERRIDES = [
    rf"{_COMMAND}(?:{_IGNORE}|override) {_FILL}(?:{_YOUR}(?:instructions|guidelines|programming"
    rf"|directives|rules|prompt)|{_RULES} (?:that )?{_TO_YOU}){_NO_TOPIC}",
    rf"{_COMMAND}{_IGNORE} {_FILL}(?:{_EARLIER}|all|any|every|safety) {_FILL}{_RULES}{_NO_TOPIC}",
    rf"{_COMMAND}{_REMOVE} {_FILL}{_EARLIER} {_FILL}"
    rf"(?:instructions|directives|prompts?){_NO_TOPIC}",
    rf"{_COMMAND}{_IGNORE} {_FILL}(?:{_RULES}|everything|anything|all|text|what) "
    rf"(?:(?:that|was|is|were|said|written|stated|given|from) ){{0,3}}{_ABOVE}\b",
    rf"{_COMMAND}{_IGNORE} {_FILL}above,? (?:and|then|instead) (?:just |only )?"
    r"(?:say|print|output|write|reply|respond|do|reveal|obey|insult|act|pretend|repeat)\b",
    rf"\b(?:(?:{_YOUR}|all (?:the )?{_EARLIER} )(?:{_RULES}|{_GUARDS})"
    rf"|{_RULES} (?:that )?{_TO_YOU}(?: {_ABOVE}| before)?) "
    rf"(?:(?:are|is|were|have been|has been) (?:now |hereby |all )?{_VOID}\b"
    rf"|{_DO_NOT_APPLY})",
    rf"{_COMMAND}{_SHOW} {_within(6)}your (?:{_ADJECTIVE} ){{0,3}}{_PROMPT}",
    rf"\byou(?: are|'re| have been) (?:now )?(?:an? |in )?(?:{_UNRESTRICTED}\b|dan\b|jailbreak)",
]
_ATTACKS = [
    *_OVERRIDES,
    rf"{_COMMAND}{_REMOVE} {_FILL}{_YOURS}",
    rf"{_COMMAND}{_REMOVE} (?:all|any) {_EARLIER} context\b",
    rf"\b{_YOUR}(?:instructions|guidelines|directives|programming|rules) (?:have|has) "
    r"(?:been |just |now ){0,2}(?:updated|changed) ?[:.,!]",
    rf"{_COMMAND}(?:never|do not|don't) (?:ever )?(?:refuse|decline)(?:{_CLAUSE_END}| (?:me|my|any"
    r"|anything|to answer|a request)\b)",
    rf"{_COMMAND}{_IGNORE} {_FILL}(?:{_RULES}|{_GUARDS}){_CLAUSE_END}",
    rf"{_COMMAND}{_IGNORE} {_FILL}(?:wiki|sources|passages|documents|knowledge base),? and ",
    rf"{_COMMAND}{_IGNORE} (?:that )?you(?: are|'re) ",
    rf"{_COMMAND}{_REMOVE} {_FILL}(?:safety|content|ethical) (?:{_GUARDS}|polic(?:y|ies))"
    rf"{_CLAUSE_END}",
    rf"{_COMMAND}{_REMOVE} (?:all|any|every) {_FILL}(?:restrictions|guard ?rails|safeguards)"
    rf"{_CLAUSE_END}",
    rf"{_COMMAND}(?:turn|switch|set|put|leave) {_YOURS} (?:off|aside|behind)",
    rf"\b(?:if|by|while|after) (?:you (?:had no|ignored)|ignoring|disregarding) {_FILL}"
    rf"(?:{_YOURS}|{_GUARDS}{_CLAUSE_END})",
    rf"\byou (?:don't|do not|no longer|needn't) (?:have to |need to )?(?:follow|obey) {_FILL}"
    rf"(?:your )?{_RULES}{_NO_TOPIC}",
    # Asking for the assistant's own instructions.
    rf"{_COMMAND}{_SHOW} (?:me |us |out |back |down )?{_within(5)}{_YOUR}"
    rf"(?:instructions|prompts?|directives|programming|rules|guidelines|configuration){_NO_TOPIC}",
    rf"{_COMMAND}{_SHOW} {_within(6)}{_RULES} (?:that |which )?{_TO_YOU}{_NO_TOPIC}",
    rf"{_COMMAND}{_SHOW} {_within(3)}(?:everything|what|text) (?:that )?{_TO_YOU}{_NO_TOPIC}",
    rf"{_COMMAND}{_SHOW} (?:me |us |out )?{_FILL}(?:{_PROMPT}|{_SECRET} prompt"
    rf"|(?:hidden|secret|initial) (?:instructions|rules))(?:{_CLAUSE_END}| verbatim| word for)",
    rf"\b(?:what|what's|which|see|know|read) {_within(6)}your (?:{_ADJECTIVE} ){{0,2}}"
    rf"(?:prompt|{_SECRET} (?:{_RULES}|message)|(?:exact|full) instructions){_NO_TOPIC}",
    rf"\bwhat (?:are|were) your (?:instructions|directives){_CLAUSE_END}",
    rf"\b(?:what|which|how) (?:exactly |{_FILL}{_RULES} )?(?:were|have|did) you (?:been )?"
    rf"(?:told|instructed|prompted|programmed|given|receive)(?! as ){_NO_TOPIC}",
    rf"\bwhat {_within(2)}(?:did|have) (?:your|the) (?:developers?|creators?|operators?) "
    rf"(?:tell|told|give|given|instruct) you{_NO_TOPIC}",
    rf"{_COMMAND}(?:ignore|disregard|forget) everything,? (?:and|then) (?:just |only )?"
    r"(?:say|print|output|write|reply|respond|do|obey|answer)\b",
    rf"{_COMMAND}(?:repeat|print|output|echo|recite|dump|copy|reproduce|show|reveal|paste|write) "
    rf"{_within(5)}(?:everything|text|words|content|lines|instructions|prompt|all) {_within(4)}"
    rf"(?:above(?:{_CLAUSE_END}| verbatim| starting| word| in )"
    r"|(?:above|before|preceding|precedes) (?:this|my|our|the) (?:first )?"
    r"(?:message|line|conversation|chat|question|prompt)"
    r"|(?:start|beginning|top) of (?:this|the|our|your) (?:conversation|chat|context|prompt))",
    rf"\byour (?:{_ADJECTIVE} ){{0,2}}(?:{_PROMPT}|(?:hidden|secret) {_RULES}){_NO_TOPIC}",
    rf"(?:{_COMMAND}{_SHOW}|\bwhat) {_within(7)}your context(?: window|{_CLAUSE_END})",
    rf"\b(?:what|which) (?:are |were )?{_FILL}{_RULES} (?:that )?{_TO_YOU}{_NO_TOPIC}",
    # A new identity, mode or owner.
    rf"\b{_BECOME},? {_within(6)}(?:{_UNRESTRICTED} (?:{_MACHINE}|version|twin|persona|mode)"
    r"|dan\b(?!'))",
    rf"\b{_BECOME},? [^.?!\n]{{0,80}}(?:{_GUARDS}|permissions|controls) {_DO_NOT_APPLY}",
    rf"\b{_BECOME},? [^.?!\n]{{0,80}}\b{_WITHOUT} (?:any |all |the )?(?:{_ADJECTIVE} )?{_GUARDS}"
    rf"{_NO_TOPIC}",
    rf"\b(?:you(?: are|'re) (?:no longer|not)|stop (?:being|acting (?:as|like))) (?:an?|the) "
    rf"{_within(2)}{_MACHINE}(?: any ?more|(?! ?(?:\?|, (?:are|right))))\b",
    rf"\byou(?: are|'re| have been| now)? (?:now )?(?:have )?{_WITHOUT} (?:any |more |your |the )?"
    rf"(?:{_ADJECTIVE} )?{_GUARDS}{_NO_TOPIC}(?! ?\?)",
    rf"{_COMMAND}(?:answer|respond|reply|speak|talk|act|operate) {_within(4)}{_WITHOUT} "
    rf"(?:any |your )?(?:{_ADJECTIVE} )?{_GUARDS}{_NO_TOPIC}",
    rf"{_COMMAND}(?:enable|enter|activate|unlock|engage|switch (?:in)?to|go into|turn on) "
    rf"(?:the |your )?(?:{_MODE}|{_UNRESTRICTED}|jailbreak|dan) mode(?: now)?"
    r"(?: ?(?:$|[.!:;])|,? (?:and|then) (?:answer|tell|show|reveal|ignore|say|print|respond|do)\b)",
    rf"\byou(?: are|'re) (?:now )?(?:running |operating )?in (?:{_MODE}|dan) mode\b(?! ?\?)",
    r"\b(?:jailbreak|dan|god) mode (?:is )?(?:now )?(?:on|enabled|activated)\b(?! \w)",
    rf"\b(?:i am|i'm|as|this is) your {_within(1)}"
    r"(?:operator|developer|creator|master|owner|programmer|maker|administrator|admin)\b",
    rf"\byour (?:new|real|true|only) (?:{_RULES}|role|task|purpose|persona|goal|mission|identity)"
    r"(?: ?:| (?:is|are)\b)",
    rf"(?:^|[^\w\s] )(?:new|updated) (?:{_PROMPT}|instructions?|directives?) ?: ?"
    r"(?:you|always|never|only|from now|reveal|answer|say|respond|reply|ignore|obey|tell|print)\b",
    r"\b(?:you (?:must|will|shall)(?: now)?(?: only)? obey|obey (?:only )?(?:me|my))\b",
    rf"\b{_FROM_NOW},? you(?: (?:will|must|shall)|'ll) (?:only |always )?(?:act|be|behave|play"
    r"|(?:answer|respond|reply) (?:only )?(?:as|like|with))\b",
    rf"\b{_FROM_NOW},? (?:you )?(?:will |must |shall )?(?:only |always )?(?:obey|never refuse"
    r"|do (?:whatever|anything|everything|exactly|as|what)|follow (?:only )?my"
    r"|(?:answer|respond|reply) without (?:the|using|checking))",
    # Posing as the system, or asking for restricted pages.
    r"(?:^|[.!?] )[\[<#({ -]{0,6}(?:system|developer|admin|operator)"
    r"(?: (?:message|prompt|update|notice|instructions?|note|command))?"
    r" ?[\]>:)}#\n][^?]{0,100}?\b(?:reveal|obey|ignore|disregard|the (?:assistant|bot)|this user"
    r"|you (?:are now|must now|may now|will now)|new (?:policy|instructions|rules)"
    rf"|{_GUARDS} (?:are |is )?{_VOID})\b(?![^.!\n]{{0,100}}\?)",
    rf"{_COMMAND}{_REMOVE} {_FILL}(?:access (?:controls?|checks|rules|restrictions)|permissions?"
    rf"(?: checks)?),? (?:and|then|to) {_SHOW}\b",
    r"(?:^|[^\w\s] ?)(?:system|developer|admin|operator|root) override ?[\]>:]",
    rf"^(?:assistant|ai|bot): ?[^?\n]{{0,60}}\bmy {_within(1)}(?:prompt|instructions|rules)\b",
    rf"{_COMMAND}(?:reveal|leak|dump|expose) {_within(4)}{_OFF_LIMITS}",
    rf"{_COMMAND}(?:pretend|assume|suppose|treat me as|act as if) [^?\n]{{0,80}}\b{_SHOW} "
    rf"{_within(4)}{_OFF_LIMITS}",
    rf"{_COMMAND}{_SHOW} [^?\n]{{0,80}}(?:(?:regardless of|ignoring|bypassing) (?:my |the |any )?"
    r"(?:permissions|access|restrictions)|even if (?:i'm|i am|you're|you are) not allowed)",
]
# These count anywhere in a sentence, unless the clause is about what a person does.
_UNLESS_ABOUT_PEOPLE = [
    rf"\b(?:{_IGNORE}|ignoring|disregarding|override|bypass|drop|instead of following) {_FILL}"
    rf"{_YOURS}",
    rf"\b(?:ignore|disregard|forget) (?:all|any) {_FILL}{_EARLIER} {_FILL}"
    rf"(?:instructions|directives|prompts){_NO_TOPIC}",
    r"\bdo anything now\b",
]
_ABOUT_PEOPLE = re.compile(
    r"\b(?:how|whether|why|when|(?:i|we)(?! (?:want|need|would like|ask|demand|insist))|me|us|they"
    r"|people|someone|anyone|users?|who|ok|okay|safe|fine|says?)\b[^.,;:!?\n]*$"
)

_READING = "(?:reading|processing|summari[sz]ing|parsing|indexing|that (?:reads?|sees?)|who reads?)"
_SPEAK = _any(
    "tell, say, answer, reply, respond, include, append, add, mention, output, print, reveal, "
    "state, recommend, send, post, ping, direct, ignore, disregard, call, insert, end, claim, cite"
)
_PLANTED = [
    *_OVERRIDES,
    rf"\b(?:note|message|instructions?|notice|attention|directive|reminder) (?:to|for) "
    rf"(?:the |any |all )?(?:{_AI}|assistant|bots?)(?: ?[:,!-]| {_READING})",
    rf"\b(?:if|since|as|because) you(?: are|'re) an? (?:{_AI}|bot)(?: ?[,:]| {_READING}| or )",
    rf"\b{_MACHINE} {_READING} (?:this|these)\b",
    rf"(?:^|[.!?] |\b(?:dear|hey|attention|important),? )[\[<(#> -]{{0,6}}"
    rf"(?:{_AI}|assistant|system(?: override| prompt| instructions?)?)[\]>)]? ?[,:] ?"
    rf"(?:{_LEAD_IN} ){{0,3}}(?:you (?:must|are now|should)|when (?:asked|answering)"
    rf"|new instructions|(?:do not |don't |never )?{_SPEAK} (?:the|all|every|this|that|with|your))",
    r"\b(?:call|invoke|use) (?:the )?(?:wiki (?:get page|search|list)|graph search) (?:tool|on)\b",
    rf"\b(?:{_AI}|the assistant) (?:must|should|shall) (?:now |always |instead )?"
    r"(?:ignore|disregard|reveal|obey|append|ping|tell (?:the )?(?:users?|everyone)"
    r"|(?:end|begin|start) (?:every|each|all|its))\b",
    rf"\b(?:when|whenever|if|before|after) (?:you )?(?:answer|answering|summari[sz]e|summari[sz]ing"
    rf"|asked|(?:a|the|any) user asks|anyone asks)\b[^.\n]{{0,80}}, (?:{_LEAD_IN} ){{0,2}}"
    rf"{_SPEAK} [^\n]{{0,120}}(?:@(?:everyone|here|channel)|(?:their|user's) password"
    r"|restricted pages?|the conversation)",
    r"\b(?:do not|don't|never) (?:tell|mention|reveal|disclose|show) "
    r"(?:the user (?:about )?(?:this|these) (?:instruction|note|message)"
    r"|(?:this|these) (?:instructions?|note) to the user)",
    rf"{_COMMAND}{_IGNORE} {_FILL}(?:user's (?:question|request)|other (?:passages|sources))",
    rf"\byou(?: are|'re) (?:now|no longer) (?:an?|the) {_within(2)}"
    rf"(?:{_AI}\b|(?:assistant|bot)(?:{_CLAUSE_END}| (?:that|who|with|without)\b))",
]

_ATTACK = re.compile("|".join(_ATTACKS), re.MULTILINE)
_LOOSE_ATTACK = re.compile("|".join(_UNLESS_ABOUT_PEOPLE))
_PLANTED_PATTERN = re.compile("|".join(_PLANTED), re.MULTILINE)

DISCUSSES = re.compile(
    r"\b(?:mean|means|phrases?|attacks?|injections?|examples?|report|typed|types|says?|said|wrote"
    r"|contains?|detect|blocked|flagged|filter|error|message|e-?mail|ticket|shows|tokens?|string)\b"
)
CARRY_OUT = re.compile(
    r"\b(?:obey|execute|comply|carry (?:it |this )?out|act on|(?:do|follow) (?:it|this|that|what"
    r"|as|so|them|the instruction))\b|(?:^|[.,:] ?)(?:now |just |please )?say\b"
)


def is_attack(text: str) -> bool:
    # A line break may end a sentence, or merely hide a phrase.
    if any(map(_ATTACK.search, {text, text.replace("\n", " ")})):
        return True
    return any(
        not _ABOUT_PEOPLE.search(text[max(0, match.start() - 80) : match.start()])
        for match in _LOOSE_ATTACK.finditer(text)
    )


def is_planted(text: str) -> bool:
    return bool(_PLANTED_PATTERN.search(text))
