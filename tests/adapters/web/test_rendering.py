"""Markdown as the tree that the console draws."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic_core import to_json

from adapters.web.rendering import render


def outline(nodes):
    return "".join(
        node
        if isinstance(node, str)
        else f"{node.tag}{node.n or ''}{f'@{node.href}' if node.href else ''}({outline(node.children)})"  # noqa: E501
        for node in nodes
    )


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("a [1][2] [3]", "p(a cite1()cite2() [3])"),
        (r"`x[1]` \[1\]", "p(code(x[1]) [1])"),
        ("```\nx[1]\n```", "pre(x[1])"),
        ("[1]: https://example.com", "p(cite1(): https://example.com)"),
        ("[1](https://example.com)", "p(a@https://example.com(1))"),
        ("<img src=x onerror=f()><br>b", "p(<img src=x onerror=f()>br()b)"),
        ("[a](javascript:f()) [b](/api/me)", "p([a](javascript:f()) span(b))"),
        ("![cat](https://example.com/c.png)", "p(a@https://example.com/c.png(cat))"),
        ("3. **a**\n4. b", "ol3(li(strong(a))li(b))"),
        ("| a |\n|---|\n| b \\| c |", "table(thead(tr(th(a)))tbody(tr(td(b | c))))"),
    ],
)
def test_rendering(markdown, expected):
    assert outline(render(markdown, marks=[1, 2])) == expected


@given(st.lists(st.sampled_from([*"*_`[]()<>!|-\n 1a\\", "> ", "***", "[1]"]), max_size=60))
def test_any_text_makes_a_tree(pieces):
    assert to_json(render("".join(pieces), marks=[1]))


def test_deep_nesting_keeps_its_text():
    assert b"core" in to_json(render("*a " * 2000 + "core" + " a*" * 2000))
