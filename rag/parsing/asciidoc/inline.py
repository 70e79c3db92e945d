"""AsciiDoc's inline markup: emphasis, code, links, cross-references and macros."""

import re
from html import unescape

from rag.parsing.building import raised
from rag.parsing.tree import Element, Node

_BRACKETS = r"\[(?P<{}>(?:\\\]|[^\[\]]|\[[^\[\]]*+\]){{0,2000}}+)\]"
_MARKUP = re.compile(
    r"\\(?P<escaped>[*_`#^~+]{1,2}|<<|\[\[?|https?://\S++|[a-z]++:(?=\S*\[))"
    r"|(?P<pluses>\+{2,3})(?P<passed>\S.{0,2000}?)(?P=pluses)"
    r"|(?<![\w+])\+(?P<literal>[^\s+](?:[^+\n]{0,500}?\S)??)\+(?![\w+])"
    r"|(?P<macro>footnote|\b(?:link|xref|mailto|image|icon|kbd|btn|menu|pass|stem|latexmath|anchor"
    rf"|indexterm2?)):(?P<target>[^\s\[]{{0,2000}}+){_BRACKETS.format('arguments')}"
    rf"|(?P<url>https?://[^\s\[\]<>]++)(?:{_BRACKETS.format('label')})?"
    r"|<<(?P<reference>[\w#/.:][^<>,]{0,300}+)(?:,(?P<text>[^<>]{0,500}+))?>>"
    r"|\[\[\[?[\w:][^\[\]]{0,200}+\]\]\]?|\(\(\([^()]{1,200}+\)\)\)"
    r"|\(\((?P<term>\w[^()]{0,200}+)\)\)"
    r"|(?P<quote>[\"'])`(?P<quoted>[^`]{1,1000}+)`(?P=quote)"
    r"|(?:\[(?P<role>[.#]?[\w .#-]{1,80}+)\])?"
    r"(?:(?P<pair>\*\*|__|``|##)(?P<within>.{1,1000}?)(?P=pair)"
    r"|(?<![\w;:}])(?P<mark>[*_`#])(?P<between>\S|\S.{0,1000}?\S)(?P=mark)(?!\w))"
    r"|\^(?P<raised>[^\s^]{1,50}+)\^|~(?P<lowered>[^\s~]{1,50}+)~"
    r"|(?P<line_break> \+\n)",
    re.DOTALL,
)
_TAGS = {"*": "b", "_": "i", "`": "code", "#": "span"}
_REPLACEMENTS = {"(C)": "©", "(R)": "®", "(TM)": "™", " -- ": " — ", "`'": "’"}
_REPLACED = re.compile("|".join([*map(re.escape, _REPLACEMENTS), r"&#?\w{1,10};"]))


def inline(text: str) -> list[Node]:
    nodes: list[Node] = []
    position = 0
    for found in _MARKUP.finditer(text):
        nodes += [_plain(text[position : found.start()]), *_convert(found)]
        position = found.end()
    return [*nodes, _plain(text[position:])]


def attribute_list(text: str) -> dict[str, str]:
    """What stands between square brackets. Values without a name are under "0", "1" and so on."""
    values = {}
    pattern = r"""\s*+(?:([\w-]++)\s*+=\s*+)?(?:"([^"]*+)"|'([^']*+)'|([^,]*+))\s*+,?"""
    for place, (name, *forms) in enumerate(re.findall(pattern, text)):
        values[name or str(place)] = "".join(forms).strip()
    return values


def image(target: str, arguments: str) -> Element:
    values = attribute_list(arguments)
    alt = values.get("alt") or values.get("0", "")
    return Element("img", {"src": target, "alt": alt, "title": values.get("title", "")})


def _plain(text: str) -> str:
    return _REPLACED.sub(lambda found: _REPLACEMENTS.get(found[0]) or unescape(found[0]), text)


def _convert(found: re.Match[str]) -> list[Node]:
    if text := found["escaped"] or found["passed"] or found["literal"] or found["lowered"]:
        return [text]
    if found["macro"]:
        return _macro(found["macro"], found["target"], found["arguments"].replace("\\]", "]"))
    if url := found["url"]:
        address = url if found["label"] is not None else url.rstrip(".,;:!?)")
        return [_link(address, found["label"] or ""), url[len(address) :]]
    if found["reference"]:
        return [_cross_reference(found["reference"], found["text"] or "")]
    if mark := found["pair"] or found["mark"]:
        tag = "s" if "line-through" in (found["role"] or "") else _TAGS[mark[0]]
        return [Element(tag, children=inline(found["within"] or found["between"]))]
    if found["quote"]:
        return [found["quote"], *inline(found["quoted"]), found["quote"]]
    if found["raised"]:
        return [raised(found["raised"])]
    return (
        [Element("br")] if found["line_break"] else inline(found["term"]) if found["term"] else []
    )


def _macro(name: str, target: str, arguments: str) -> list[Node]:
    match name:
        case "link":
            return [_link(target.strip("+"), arguments)]
        case "mailto":
            return [_link(f"mailto:{target}", arguments.partition(",")[0] or target)]
        case "xref":
            return [_cross_reference(target, arguments)]
        case "image":
            return [image(target, arguments)]
        case "icon":
            return [{"check": "✓", "times": "✗", "close": "✗"}.get(target, "")]
        case "kbd" | "stem" | "latexmath":
            return [Element("code", children=[arguments])]
        case "menu":
            return [Element("b", children=[" > ".join(filter(None, (target, arguments)))])]
        case "footnote":
            return [" (", *inline(arguments), ")"] if arguments else []
        case "anchor" | "indexterm":
            return []
    return [arguments]


def _link(href: str, label: str) -> Element:
    if re.search(r",\s*\w+=|^\w+=", label):
        label = attribute_list(label).get("0", "")
    label = label.removesuffix("^")
    return Element("a", {"href": href}, inline(label) if label else [href])


def _cross_reference(target: str, label: str) -> Element:
    """Without a label, it gets its section's title when the whole page is read."""
    path, mark, anchor = target.partition("#")
    if not mark and not path.endswith(".adoc"):
        path, anchor = "", path
    elif path and "." not in path.rpartition("/")[2]:
        path += ".adoc"
    href = path.rpartition(":")[2] + (f"#{anchor}" if anchor else "")
    return Element("a", {"href": href}, inline(label.strip().strip('"')) if label else [])
