import re
import tomllib
from pathlib import Path

from rag.text import wordlists
from rag.text.wordlists import LANGUAGES, any_of, word_list

FILES = list(Path(wordlists.__file__).with_name("languages").iterdir())


def test_every_file_is_a_known_language_and_every_list_is_well_formed():
    assert {file.name for file in FILES} == {f"{code}.toml" for code in LANGUAGES}
    for file in FILES:
        for name, entry in tomllib.loads(file.read_text("utf-8")).items():
            assert entry.keys() <= {"words", "phrases", "includes"}
            assert word_list(name, file.stem)


def test_a_list_has_the_words_of_those_it_includes():
    fillers = word_list("page_words", "en", "zh")
    assert {"according", "however", "would", "the", "根据", "的"} <= fillers


def test_words_that_change_a_rule_are_searched_and_count_as_an_edit():
    for name in ("stop_words", "edit_fillers"):
        assert word_list(name, "en").isdisjoint({"not", "no", "may", "must"})


def test_the_longest_word_matches_first():
    assert re.findall(any_of(["怎么", "怎么样", "a.b"]), "怎么样 axb") == ["怎么样"]
