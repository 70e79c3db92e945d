"""Hides secrets and personal details. Every pattern runs in linear time."""

import re

from rag.pages.page import Block, Link, Page, Picture, Section

# No Markdown dialect reads these characters as markup, and they do not look like a citation.
MASK = "••••••••"

_TOKEN = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        (?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])               # AWS
      | (?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{8,}               # Slack
      | gh[opsur]_[A-Za-z0-9]{30,} | github_pat_\w{30,}
      | gl(?:pat|rt|dt|ptt)-[\w-]{20,}                         # GitLab
      | sk-(?:proj|ant|svcacct|admin|or)-[\w-]{20,} | sk-[A-Za-z0-9]{20,}
      | [sr]k_(?:live|test)_[A-Za-z0-9]{16,} | whsec_[A-Za-z0-9]{24,}
      | AIza[\w-]{35} | ya29\.[\w-]{30,} | GOCSPX-[\w-]{20,}   # Google
      | (?:wkb|hf|npm|ntn|secret|gsk|dop_v1|shpat)_[A-Za-z0-9]{30,}
      | pypi-AgE[\w-]{40,} | tvly-[\w-]{20,} | hv[sb]\.[\w-]{24,} | ATATT[\w=-]{30,}
      | SG\.[\w-]{20,24}\.[\w-]{40,}                           # SendGrid
      | (?<![_/-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}      # JWT, unless it is a link's path
      | (?<![_-])[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}       # Discord
    )
    | (?<!\d)\d{6,12}(?::|%3A)(?=[\w-]{0,34}[A-Z])[\w-]{35}(?![\w-])  # Telegram, also in a URL
    """,
    re.VERBOSE | re.ASCII,
)
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)"
    r"((?:(?:\s|\\n|>)*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version): [\w,.-]++"
    r"|[A-Za-z0-9+/=]{1,15}+(?=(?:\s|\\n|>){0,40}(?:-----END|=))))++)"
)
_CREDENTIAL = r"(?P<secret>(?=[\w.~+/-]{0,200}[\d=])[\w.~+/=-]{11,}[\w=])"
# Secrets recognised by their context. A pattern runs only if the text contains its keyword.
_BY_CONTEXT = [
    (keyword, re.compile(pattern, re.ASCII | re.IGNORECASE))
    for keyword, pattern in {
        "@": r"://[^\s/:@]{0,100}:(?P<secret>[^\s/`|]{1,200})@(?=[\w\[])",
        "hooks.slack": r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<secret>[\w/]{20,})",
        "/api/": r"/api/(?:v\d+/)?(?:webhooks|interactions)/\d+/(?P<secret>[\w-]{30,})",
        "bearer ": rf"\bbearer {_CREDENTIAL}",
        "authorization": rf"authorization[\"']?: ?[\"']?(?:basic|token|bot) {_CREDENTIAL}",
        "=": r"[?&](?:sig|signature|x-amz-signature|key)="
        r"(?P<secret>(?=[\w%-]{0,80}\d)[\w%+/=-]{20,})",
        "curl": r"\bcurl\b[^\n]{0,200}? (?:-u|--user) [\"']?[\w.@-]{1,80}:"
        r"(?P<secret>[^\s\"'`|]{1,200})",
        "mysql": r"\bmysql(?:dump)?\b[^\n]{0,200}? (?-i:-p)[\"']?(?P<secret>[^\s\"'`|]{4,200})",
    }.items()
]
_ASSIGNMENT = re.compile(
    r"""(?P<name>pass(?:word|wd|phrase)|[_.]pass|[_.]pwd|pwd(?==)|secret|token
          |(?:api|access|secret|private|account|signing|encryption|license|master)[ _-]?key
          |密码|口令|密钥|令牌)
        (?:\\?["'*`]){0,3}
        (?:[ ](?:for|of|to)(?:[ ][\w'-]{1,30}+){1,4}?(?=[ ]is[ ]))?
        (?P<sign>[ ]{0,8}(?:=>|:=|[=:：])(?:\*\*)?[ ]{0,8}|[ ]is[ ]|[ ]?[是为][ ]?|[ ]\|[ ]|[ ])
        (?:(?P<quote>["'`]|\*\*)(?P<quoted>[^\n"'`|]{4,200}?)(?P=quote)
          |(?P<bare>(?:\\[_*]|[!#-&*+\--9:=?-Z^_a-z~]){4,}+)(?![(\[{<]))
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SECRET_COLUMN = re.compile(
    r"(?:password|passphrase|secret|token|api key|密码|口令|密钥)[ *]{0,4}$", re.IGNORECASE
)
_PLACEHOLDER = re.compile(
    r"example|sample|placeholder|redacted|changeme|change[_-]me|xxxx|\*\*\*|\.\.\.|…|•"
    r"|^(?:your|my|the|some|insert|enter|replace)(?:[\W_]|pass|secret|token|api|key)|[_-]here$"
    r"|^[<{\[(%]|^\$[{(]|^[\"']?\$[a-z_]+\d?(?:[\"']?$|/)|^(?:pass(?:word|wd)?|pwd|secret|token)$",
    re.IGNORECASE,
)
# A secret's location or description, rather than the secret itself.
_REFERENCE = re.compile(
    r"[a-z]{2,12}://.*|arn:.*|[~.]{0,2}/[\w./-]+|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+"
    r"|[A-Za-z_]+(?:[./:][A-Za-z_-]+)+|[\w.+-]+@[\w-]+\.[a-z.]+|\d+-\d+|\d{4}-\d\d-\d\d|\d{1,3}%"
    r"|\d{1,4}(?:(?:-\d{1,3}|\+)?-[a-z-]+|\+?(?:char(?:acter)?|digit|bit|byte|day|month)s?)"
)
# Names of algorithms and of ways to sign in, which say how a password is kept or what replaces it.
_TERM = re.compile(
    r"""(?<![^-+&/])(?:
        (?:sha|aes|rsa|hmac|[hre]s|ecdsa|des)[-_]?(?:[123]|128|192|224|256|384|512|[1-4]0\d\d)
      | md[45] | [bs]crypt | pbkdf2 | argon2(?:id?|d)? | blake[23][bs]? | (?:ed|x)25519 | chacha20
      | base-?(?:16|32|58|64)(?:url)? | utf-?(?:8|16|32) | (?:iso|rfc|fips|pkcs)[-\#]?\d{1,5}
      | 3des | x\.?509 | 802\.1x | wpa[23]? | tls(?:v?1\.\d)? | ntlm(?:v[12])? | oauth2? | saml2?
      | [2m]fa | sso | [th]?otp | fido2? | u2f | oidc | ldap | okta | auth0 | yubikey | 1password
      | (?:[mo]|office|microsoft)365
    )(?![^-+&/])""",
    re.VERBOSE | re.IGNORECASE,
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|")
# The clause supposes a password, or names a button or an error, and so does not give one.
_NOT_GIVEN = re.compile(
    r"\b(?:(?:if|when|whenever|unless|whether|until|once|while)(?: [\w'-]+){0,3}"
    r"|(?:forgot(?:ten)?|lost|reset|change|show|invalid|wrong|incorrect)(?: your| my| the)?) $",
    re.IGNORECASE,
)
# A resource's address, a token that only marks a place in a list, or Git's id of a public key.
_HARMLESS_NAME = re.compile(
    r"arn:\S*:\w+$|(?:next|ward|page|starting|continuation|client|search|[?&]ss)[_-]?token$"
    r"|(?:user\.|\s)(?-i:signingkey)$",
    re.IGNORECASE,
)
_NAME_PARTS = ("pass", "pwd", "secret", "token", "key", "密", "令")
_KEYWORDS = frozenset(
    {"true", "false", "null", "none", "string", "required", "optional", "undefined", "expired"}
    | {"empty", "blank", "unset", "invalid", "incorrect", "locked", "disabled", "hashed"}
)


def mask_page(page: Page) -> Page:
    """Secrets are masked before they are stored, so no reply, trace or prompt can hold them."""
    info = page.info
    changes = {
        "title": mask_secrets(info.title),
        "url": _unless_secret(info.url),
        "aliases": tuple(map(mask_secrets, info.aliases)),
        "links": tuple(
            Link(target=mask_secrets(link.target), text=mask_secrets(link.text))
            for link in info.links
        ),
    }
    sections = tuple(map(_mask_section, page.sections))
    return page.model_copy(update={"info": info.model_copy(update=changes), "sections": sections})


def _mask_section(section: Section) -> Section:
    headings = tuple(map(mask_secrets, section.headings))
    url, anchor = section.url, section.anchor
    if headings != section.headings:
        url, anchor = url and url.partition("#")[0], ""  # an anchor repeats its heading
    blocks = tuple(
        Block(kind=block.kind, markdown=mask_secrets(block.markdown)) for block in section.blocks
    )
    links = tuple(
        link
        for link in section.links
        if all(mask_secrets(each) == each for each in (link.text, link.target, link.url or ""))
    )
    pictures = tuple(map(_mask_picture, section.pictures))
    changes = {"headings": headings, "url": _unless_secret(url), "anchor": anchor}
    return section.model_copy(
        update=changes | {"blocks": blocks, "links": links, "pictures": pictures}
    )


def _mask_picture(picture: Picture) -> Picture:
    src = picture.src if picture.src.startswith("data:") else _unless_secret(picture.src) or ""
    changes = {"caption": mask_secrets(picture.caption), "url": _unless_secret(picture.url)}
    return picture.model_copy(update=changes | {"src": src})


def _unless_secret(url: str | None) -> str | None:
    return url if url and mask_secrets(url) == url else None


def mask_secrets(text: str) -> str:
    """Replace keys, tokens and passwords, keeping what surrounds them, markup included."""
    if "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(_mask_private_key, text)
    text = _TOKEN.sub(lambda match: match[0] if _is_example(match[0]) else MASK, text)
    lowered = text.lower()  # most blocks contain no keyword, and looking for one is quick
    for keyword, pattern in _BY_CONTEXT:
        if keyword in lowered:
            text = pattern.sub(_mask_by_context, text)
    if any(part in lowered for part in _NAME_PARTS):
        text = _ASSIGNMENT.sub(_mask_assignment, text)
        if text.startswith("|"):
            text = _mask_columns(text)
    return text


def _mask_columns(table: str) -> str:
    """Mask the cells of a column such as "Password" that look like passwords."""
    rows = [re.split(r"(?<!\\)\|", line) for line in table.split("\n")]
    columns = {number for number, cell in enumerate(rows[0]) if _SECRET_COLUMN.search(cell)}
    for cells in rows[2:]:
        for number in columns.intersection(range(len(cells))):
            value = cells[number].strip(" `*")
            if len(value) >= 6 and _looks_like_password(value) and not _is_harmless(value):
                cells[number] = cells[number].replace(value, MASK)
    return "\n".join("|".join(cells) for cells in rows)


def _is_example(token: str) -> bool:
    return "EXAMPLE" in token or "x" * 8 in token.lower()


def _mask_private_key(match: re.Match[str]) -> str:
    body = match[2]
    return match[1] + body[: len(body) - len(body.lstrip())] + MASK


def _mask_group(match: re.Match[str], group: str, keep: int = 0) -> str:
    start, end = (position - match.start() for position in match.span(group))
    return match[0][:start] + MASK + match[0][end - keep :]


def _mask_by_context(match: re.Match[str]) -> str:
    value = match["secret"]
    if _PLACEHOLDER.search(value) or re.fullmatch(r"[A-Z]+(?:_[A-Z0-9]+)+", value):
        return match[0]
    return _mask_group(match, "secret")


def _mask_assignment(match: re.Match[str]) -> str:
    group = "quoted" if match["quote"] else "bare"
    value = match[group] if match["quote"] else match[group].rstrip(".:?*")
    before = match.string[max(0, match.start() - 80) : match.start()]
    if re.search(r"[?&][\w-]*$", before):  # in a URL's query
        value = value.partition("&")[0]
    harmless = _HARMLESS_NAME.search(before + match["name"])
    if harmless or not _is_secret(value.replace("\\", ""), match, before):
        return match[0]
    return _mask_group(match, group, keep=len(match[group]) - len(value))


def _is_secret(value: str, match: re.Match[str], before: str) -> bool:
    if _is_harmless(value):
        return False
    name, sign = match["name"].lower(), match["sign"].strip(" *")
    is_password = "pass" in name or "pwd" in name or name in ("密码", "口令")
    has_digit = any(character.isdigit() for character in value)
    if not is_password:
        random = has_digit and len(value) >= (12 if sign in ("=", ":", "：") else 20)
        return " " not in value and not value.isdigit() and (random or _is_random_letters(value))
    if not sign:  # "password reset", unless it is a command's flag
        return before.endswith("--") and not value.startswith("-") and has_digit
    looks_like_password = _looks_like_password(value)
    if not looks_like_password and sign in ("is", ":") and _NOT_GIVEN.search(before):
        return False
    if sign in ("is", "是", "为", "|"):
        return (looks_like_password and len(value) >= 6) or (sign != "|" and match["quote"] == "`")
    in_config = match["sign"] == "=" or name[0] in "_." or before.endswith("_")
    is_variable = re.search(r"pass|pwd", value, re.IGNORECASE) and not has_digit
    is_literal = match["quote"] in ('"', "'", "`")
    return looks_like_password or (not is_variable and (is_literal or in_config))


def _is_harmless(value: str) -> bool:
    if len(value) < 4 or value.lower() in _KEYWORDS or not value.isascii():
        return True
    return bool(_PLACEHOLDER.search(value) or _REFERENCE.fullmatch(value[:300]) or _is_term(value))


def _is_term(value: str) -> bool:
    """Known names and plain words, as in "SHA-256", "base64-encoded" or "Okta+MFA"."""
    rest, names = _TERM.subn("", value[:300])
    is_participle = re.search(r"[A-Za-z]\d{0,3}-[a-z]{2,}ed$", rest)  # as in "KMS2-encrypted"
    words = re.split(r"[-+&/]", rest)
    return bool(is_participle or (names and all(map(_WORD.fullmatch, words))))


def _looks_like_password(value: str) -> bool:
    """One word with a digit or a symbol, unlike a word of prose."""
    return " " not in value and bool(re.search(r"\d|[!@#$%^&*+]\w", value))


def _is_random_letters(value: str) -> bool:
    """Letters alone, changing case too often to be a name in camel case."""
    return len(value) >= 16 and len(re.findall(r"[a-z][A-Z]", value)) * 5 >= len(value)


_EMAIL = re.compile(
    r"(?<![\w.+%-])[\w.+%-]{1,64}(?:@|%40)(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}",
    re.ASCII | re.IGNORECASE,
)
_ID_NUMBER = re.compile(
    r"""(?<![\w.-])(?:
        [1-9]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])\d{3}[\dXx]  # China
      | \d{3}-\d\d-\d{4}                                     # US social security
      | [A-Z]{2}[ ]?\d\d[ ]?\d\d[ ]?\d\d[ ]?[A-D]            # UK national insurance
      | [A-Z]{2}\d\d(?:[ ]?[A-Z0-9]{4}){3,7}(?:[ ]?\d{1,3})? # IBAN
      | \d{4}([ -])\d{4}\1\d{4}\1\d{4} | [3-6]\d{14,15}      # payment card
    )(?![\w-]|\.\d)""",
    re.VERBOSE | re.ASCII,
)
# Bare runs of digits are left alone: they are the ids and times that make a log useful.
_PHONE = re.compile(
    r"""(?<![\w.+-])(?:
        \+[1-9](?:[ .()-]{0,2}\d){7,14}
      | (?:1[ .-])?(?:\(\d{3}\)[ ]?|\d{3}[ .-])\d{3}[ .-]\d{4}
      | 1[3-9]\d[ -]?\d{4}[ -]?\d{4}
      | 0[1-9]\d{1,3}[ /-]\d{3,4}[ -]?\d{3,4} | 0[1-9]\d{8,9}
    )(?![\w-]|\.\d)""",
    re.VERBOSE | re.ASCII,
)


def mask_personal(text: str) -> str:
    """Replace e-mail addresses, phone numbers and id numbers, for logs and traces."""
    return _PHONE.sub("<phone>", _ID_NUMBER.sub("<id>", _EMAIL.sub("<email>", text)))
