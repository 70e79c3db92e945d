"""reStructuredText, including the text of Sphinx's roles and directives."""

import re

from docutils.core import publish_parts
from docutils.parsers.rst.languages.en import directives, roles

from rag.parsing.errors import SkipPageError
from rag.parsing.html import remove_navigation
from rag.parsing.readers import read_html
from rag.parsing.tree import Element

_SETTINGS = {
    "_disable_config": True,
    # A page must not include local files or URLs.
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "traceback": True,
    "doctitle_xform": False,
    "initial_header_level": 1,
    "syntax_highlight": "none",
    "embed_stylesheet": False,
    "strip_comments": True,
    "line_length_limit": 10**7,
}
_OPENING_MARK = re.compile(r"(?<!\S)[*`]++\w")
_CLOSING_MARK = re.compile(r"[^\s*`][*`]")
_ROLE = re.compile(r"(?<![\w`]):([\w:-]{1,30}):`([^`]{1,500}+)`")
_DIRECTIVE = re.compile(
    r"^(?P<indent> *+)\.\. ++(?P<name>[\w:-]{1,40}?)::(?P<argument>(?: .*)?)$"
    r"(?:\n ++:[\w-]++:(?: .*)?$)*+",
    re.MULTILINE,
)
_WITHOUT_TEXT = ("toctree", "index", "highlight", "contents", "todo", "include", "literalinclude")
_VERSION_NOTES = {
    "deprecated": "Deprecated since",
    "versionadded": "New in",
    "versionchanged": "Changed in",
    "versionremoved": "Removed in",
}
_CODE = ("code", "code-block", "sourcecode")


def read_restructured_text(text: str) -> Element:
    # Docutils takes quadratic time over marks that open and never close.
    if len(_OPENING_MARK.findall(text)) - len(_CLOSING_MARK.findall(text)) > 1000:
        raise SkipPageError("it has over 1,000 unclosed * or ` marks")
    text = _DIRECTIVE.sub(_plain_directive, _ROLE.sub(_plain_role, text))
    parts = publish_parts(text, writer="html5", settings_overrides=_SETTINGS)
    root = read_html(parts["docinfo"] + parts["body"])
    for element in root.descendants():
        if element.tag == "span" and "literal" in element.classes:
            element.tag = "code"
        elif element.tag == "pre" and element.classes[:1] == ["code"] and len(element.classes) > 2:
            element.attributes["class"] = f"language-{element.classes[1]}"
    root.prune(lambda element: "system-message" in element.classes)
    remove_navigation(root)
    return root


def _plain_role(match: re.Match[str]) -> str:
    role, content = match.groups()
    if role in roles:
        return match[0]
    label, _, target = content.removesuffix(">").partition(" <")
    if role == "doc":
        return f"`{label} <{target or label}.rst>`__"
    return label if target or role in ("ref", "term", "guilabel") else f"``{label.lstrip('~')}``"


def _plain_directive(match: re.Match[str]) -> str:
    """Docutils drops a directive, body and all, if it does not know its name or an option."""
    indent, name, argument = match["indent"], match["name"], match["argument"].strip()
    if name in _WITHOUT_TEXT:
        return f"{indent}.. {name}"
    if name in _CODE:
        return f"{indent}.. code:: {argument}"
    if name in directives:
        return match[0]
    if name in _VERSION_NOTES:
        argument = f"{_VERSION_NOTES[name]} {argument}:"
    return f"{indent}.. container::\n\n{indent}   {argument}"
