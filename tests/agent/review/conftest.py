import pytest

from agent.review.reviewer import Reviewer
from agent.settings import LlmSettings


@pytest.fixture(scope="session")
def reviewer(review_models):
    return Reviewer(review_models, LlmSettings())
