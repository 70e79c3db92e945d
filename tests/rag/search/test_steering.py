import pytest

from rag.pages.page import PageInfo
from rag.search.steering import DEMOTED, PREFERRED, PathRule, PatternRule, favour_of
from rag.search.synonyms import Synonyms, has_phrase

GROUPS = [["PTO", "annual leave"], ["IT", "help desk"], ["C++", "cpp"], ["training", "course"]]
WIKI = "Annual leave, the help desk, cpp, courses, pull requests, 带薪休假, ID and swipe cards."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("how much pto?", "how much annual leave?"),
        ("Who is in IT, and is it open?", "Who is in help desk, and is it open?"),
        ("C++ or C# or C?", "cpp or C# or C?"),
        ("trainings by train", "course by train"),
        ("my PRs", "my pull request"),
        ("年假有几天", "带薪休假有几天"),
        ("Annual Leaves on my laptop", "Annual Leaves on my laptop"),
        ("my badge", "my ID"),
        ("wfh", "wfh"),
    ],
)
def test_a_phrase_gives_way_to_the_synonym_that_is_used(text, expected):
    more = [["PR", "pull request"], ["年假", "带薪休假"], ["badge", "ID"], ["WFH", "remote work"]]
    assert Synonyms([*GROUPS, *more]).in_words_of(text, WIKI) == expected


def test_a_plural_is_its_singular():
    plurals, singulars = (
        "policies cookies caches boxes passes days",
        "policy cookie cache box pass day",
    )
    assert has_phrase(plurals, singulars) and not has_phrase("party", "part")


def test_groups_that_share_a_phrase_stay_apart():
    synonyms = Synonyms([["PM", "product manager"], ["PM", "project manager"]])
    assert synonyms.of("the product manager") == ["PM"]
    assert not has_phrase("The annual review is before your leave.", "annual leave")


def console(favour, path):
    return PathRule("wiki", favour, path)


def file(favour, *patterns):
    return PatternRule("wiki", favour, patterns)


@pytest.mark.parametrize(
    ("rules", "status", "expected"),
    [
        ([file(DEMOTED, "archive/")], None, DEMOTED),
        ([file(DEMOTED, "*.md", "!leave.md")], None, 0),
        ([PatternRule("other", DEMOTED, ("*",)), console(DEMOTED, "Arch")], None, 0),
        ([file(DEMOTED, "archive/"), file(PREFERRED, "archive/hr/")], None, PREFERRED),
        ([file(DEMOTED, "archive/", "leave.md"), file(PREFERRED, "hr/")], None, DEMOTED),
        ([file(DEMOTED, "archive/"), console(PREFERRED, "Archive/hr/leave.md")], None, DEMOTED),
        ([file(PREFERRED, "*"), console(DEMOTED, "Archive/")], None, DEMOTED),
        ([file(PREFERRED, "*"), console(DEMOTED, "")], None, PREFERRED),
        ([console(PREFERRED, "Archive/hr/"), console(DEMOTED, "")], None, PREFERRED),
        ([console(PREFERRED, "Archive/hr/")], "archived", DEMOTED),
        ([console(PREFERRED, "Archive/hr/leave.md")], "archived", PREFERRED),
    ],
)
def test_which_rule_decides(rules, status, expected):
    page = PageInfo(path="Archive/hr/leave.md", title="Leave", status=status)
    assert favour_of("wiki", page, rules) == expected
