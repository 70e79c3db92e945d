import pytest

from tests.search.shelf import Shelf
from tests.support import ROOT


@pytest.fixture
def shelf(tmp_path, models):
    opened = Shelf(tmp_path, models)
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def example(tmp_path_factory, models):
    """A view of the example wiki."""
    opened = Shelf(tmp_path_factory.mktemp("example"), models)
    opened.index(wiki=ROOT / "examples" / "wiki")
    yield opened.view()
    opened.close()
