import pytest

from agent.llm.model import ChatModel
from agent.settings import LlmSettings


@pytest.fixture
async def connect():
    opened = []

    def connect(url, **settings):
        opened.append(ChatModel(LlmSettings(**{"base_url": url, "model": "small", **settings})))
        return opened[-1]

    yield connect
    for model in opened:
        await model.close()
