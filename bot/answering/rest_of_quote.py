"""What a cut quote left out, read from the page as it is now."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from agent.answer import Source
from agent.quoting.continuing import CODE_OPENING
from agent.quoting.layout import Layout
from rag.library import View
from rag.pages.page import Block
from rag.pages.pieces import is_label, join

_LONGEST_PORTION = 5000  # characters for one press of the button
_LONGEST_CODE = 1800  # a longer listing is divided, so that a portion can end inside it


def rest_of_quote(source: Source, view: View) -> list[str]:
    """Blocking. The Markdown, in portions. Empty if the section is gone or may not be seen."""
    page = view.page(source.source, source.path)
    sections = page.sections if page else ()
    layouts = [Layout(s.blocks) for s in sections if " > ".join(s.headings) == source.section]
    if not layouts:
        return []
    # Several sections of a page may have the same headings.
    layout = max(layouts, key=lambda each: len(each.quoted_in(source.snippet)))
    rest = _blocks(layout, _remaining_lines(layout, source.snippet))
    return list(_portions(Layout([part for block in rest for part in _divided(block)])))


def _remaining_lines(layout: Layout, snippet: str) -> Sequence[int]:
    """The quoted groups from their first missing line on, so that steps stay in order and none
    is skipped. The whole section if the page has changed too much to tell."""
    quoted = layout.quoted_in(snippet)
    listings = {
        number
        for number, line in enumerate(layout.lines)
        if line.kind == "code" and line.markdown[:CODE_OPENING] in snippet
    }
    # A label from further up is quoted as a heading, without its own group.
    body = {line for line in quoted if not is_label(layout.blocks[layout.lines[line].block])}
    grouped = {each for line in body | listings for each in layout.group(line)}
    if not (missing := grouped - quoted):
        return range(len(layout.lines))
    first = min(missing)
    return sorted({*layout.introduction(first), *(line for line in grouped if line >= first)})


def _blocks(layout: Layout, lines: Sequence[int]) -> Iterator[Block]:
    for number, group in groupby((layout.lines[line] for line in lines), lambda line: line.block):
        yield join(layout.blocks[number], [line.piece for line in group])


def _divided(block: Block) -> Iterator[Block]:
    if block.kind != "code":
        yield block
        return
    opening, _, code = block.markdown.partition("\n")
    code, _, closing = code.rpartition("\n")
    while code:
        end = len(code) if len(code) <= _LONGEST_CODE else code.rfind("\n", 1, _LONGEST_CODE)
        end = end if end > 0 else _LONGEST_CODE
        yield Block(kind="code", markdown=f"{opening}\n{code[:end]}\n{closing}")
        code = code[end:].removeprefix("\n")


def _portions(layout: Layout) -> Iterator[str]:
    """Each starts with the lead-in of its first line, which may reverse what a list means."""
    portions: list[list[int]] = []
    used = 0
    for number, line in enumerate(layout.lines):
        if not portions or used + len(line.markdown) > _LONGEST_PORTION:
            portions.append(layout.introduction(number))
            used = 0
        portions[-1].append(number)
        used += len(line.markdown)
    for lines in portions:
        yield "\n\n".join(block.markdown for block in _blocks(layout, sorted(set(lines))))
