"""GitBook's blocks, such as {% tab title="Android" %}, and its front matter."""

import re
from html import escape
from typing import Any

from rag.pages.plain import escape_markdown
from rag.parsing.callouts import warning_title
from rag.parsing.errors import SkipPageError
from rag.parsing.front_matter import is_yes, text_field
from rag.parsing.tree import Element

_ARGUMENT = re.compile(r"""([\w-]++)=(?:"([^"]*+)"|'([^']*+)')""")
_HINT_HEADING = re.compile(r"\s*+#{1,6} ++(.++)")
_CONDITION = re.compile(r"\{%-?\s*+(end)?if\b[^%]*+%\}")


def skip_if_hidden(fields: dict[str, Any]) -> None:
    if is_yes(fields, "hidden"):
        raise SkipPageError("it is marked hidden: true")
    if text_field(fields, "if"):
        raise SkipPageError("it is shown to some readers only")


def rewrite_block(
    call: str, text: str, end: int, omitted: set[str]
) -> tuple[list[str], int] | None:
    """The lines that replace the tag which ends at `end` in the text, and where to resume."""
    name, _, rest = call.strip(" -\n").partition(" ")
    arguments = {key: double or single for key, double, single in _ARGUMENT.findall(rest)}
    title = arguments.get("title") or arguments.get("description") or arguments.get("date", "")
    match name:
        case "tab":
            return [f"<details><summary>{escape(title)}</summary>"], end
        case "endtab":
            return ["</details>"], end
        case "hint":
            # Its heading is a title, and does not head what follows the hint.
            if heading := _HINT_HEADING.match(text, end):
                title, end = heading[1].replace("**", ""), heading.end()
            titles = dict.fromkeys((warning_title(arguments.get("style", "")), title.strip()))
            title = ": ".join(filter(None, titles))
            return [f"**{title}**"] if title else [], end
        case "embed":
            return [f"<{url}>"] if (url := arguments.get("url", "").strip("<>")) else [], end
        case "code" | "update" | "prompt" if title:
            return [f"**{escape_markdown(title)}**"], end
        case "file":
            source = arguments.get("src", "")
            return [f"[{escape_markdown(source.rpartition('/')[2])}](<{source}>)"], end
        case "if":
            omitted.add("text for some readers only")
            return [], _end_of_condition(text, end)
        case "include" | "openapi" | "openapi-operation" | "swagger":
            omitted.add("included file" if name == "include" else "API reference")
            return [], end
        case "endhint" | "endembed" | "endfile" | "step" | "column" | "endcontent-ref":
            return [], end
    return None


def finish(root: Element, fields: dict[str, Any]) -> None:
    """Put the description under the title, and drop icons and the hidden columns of cards."""
    root.prune(lambda element: element.tag == "i" and element.get("class").startswith("fa-"))
    for table in [element for element in root.descendants() if element.tag == "table"]:
        rows = [element for element in table.descendants() if element.tag == "tr"]
        header = rows[0].elements() if rows else []
        hidden = {n for n, cell in enumerate(header) if "data-hidden" in cell.attributes}
        for row in rows:
            row.children = [cell for n, cell in enumerate(row.elements()) if n not in hidden]
    body = root.find("body") or root
    title = next((child for child in body.elements() if child.tag == "h1"), None)
    description = Element("p", children=[text_field(fields, "description")])
    body.children.insert(body.children.index(title) + 1 if title else 0, description)


def _end_of_condition(text: str, position: int) -> int:
    depth = 1
    for tag in _CONDITION.finditer(text, position):
        depth += -1 if tag[1] else 1
        if not depth:
            return tag.end()
    return len(text)
