"""Whether an index has any use for the judge, which is a large download."""

from rag.library import View
from rag.models.judge import LANGUAGES
from rag.text.language import guess_language

_SAMPLED_PAGES = 200
_LEAST_SHARE = 0.1  # of the pages; a Chinese wiki has a few English ones too


def judge_can_read(view: View) -> bool:
    """Blocking. `view` should hold every page."""
    if view.language == "english":
        return True
    pages = view.pages()
    texts = (
        " ".join(chunk.text for chunk in view.chunks(source, info.path)[:5])
        for source, info in pages[:: 1 + len(pages) // _SAMPLED_PAGES]
    )
    # Pages that are too short to tell are left out.
    languages = [language for text in texts if (language := guess_language(text))]
    return sum(each in LANGUAGES for each in languages) >= _LEAST_SHARE * len(languages)
