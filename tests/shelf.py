"""`Shelf`: a test wiki in a folder, with a real index and a `Library` over it."""

from pydantic import TypeAdapter

from agent.quoting.compose import quoted_answer
from agent.quoting.weighing import weigh
from rag.indexing.indexer import Indexer, Run
from rag.library import Library
from rag.parsing.limits import FileLimits
from rag.search.audience import Audience
from rag.search.steering import Steering
from rag.sources.settings import SourceSettings
from storage.schema import open_database
from tests.support import write_wiki


class Shelf:
    def __init__(self, folder, models, language="english"):
        self.folder = folder
        self.models = models
        self.language = language
        self.database = open_database(folder / "data")
        self.sources = {}
        self.libraries = []
        self.steering = Steering()
        self.library = self.open_library()

    def open_library(self, chroma=None, models=None):
        library = Library(
            self.database, models or self.models, lambda: self.steering, chroma=chroma
        )
        self.libraries.append(library)
        return library

    def index(self, **sources):
        """Each source is a folder, or pages to write into one."""
        for name, pages in sources.items():
            path = write_wiki(self.folder / name, pages) if isinstance(pages, dict) else pages
            settings = {"name": name, "path": path, "url": "https://wiki.example.com/"}
            self.sources[name] = TypeAdapter(SourceSettings).validate_python(settings)
        listed = list(self.sources.values())
        indexer = Indexer(self.database, self.models, listed, FileLimits(), self.language)
        return indexer.index(Run(confirmed=True))

    def view(self, *sources, library=None):
        library = library or self.library
        library.refresh()
        return library.view(Audience(frozenset(sources or self.sources)))

    def close(self):
        for library in self.libraries:
            library.close()
        self.database.close()


def paths(hits):
    return [hit.info.path for hit in hits]


def answer(view, question):
    """The quotes of a sure reply, or None."""
    evidence = weigh(question, view.retrieve(question), view)
    return quoted_answer(evidence.quotes)[0] if evidence.enough else None


def shown(view, question):
    """The quotes of a sure or an unsure reply, or None."""
    quotes = weigh(question, view.retrieve(question), view).quotes
    return quoted_answer(quotes)[0] if quotes else None
