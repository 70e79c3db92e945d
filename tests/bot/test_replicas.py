import asyncio
from contextlib import closing

from storage.index import versions
from tests.fakes.chroma_server import ChromaServer
from tests.fakes.plain import PlainPlatform
from tests.fakes.postgres import Postgres, programs
from tests.support import require, until, write_wiki

BERLIN = "What is the hotel allowance in Berlin?"


class OneListener(PlainPlatform):
    """Like Telegram. Both replicas post into the same chat."""

    exclusive = True

    def __init__(self):
        super().__init__()
        self.listeners = []

    async def listen(self, receiver):
        self.listeners.append(receiver)
        try:
            await super().listen(receiver)
        finally:
            self.listeners.remove(receiver)


async def test_replicas_share_everything_and_take_over(start_bot, tmp_path, postgres):
    with closing(ChromaServer(tmp_path / "chroma")) as chroma:
        chat = OneListener()
        shared = {"platforms": [chat], "serving": True, "index": False}
        first = await start_bot(
            database_url=postgres.new_database(),
            chroma_url=chroma.url,
            limits={"questions_per_minute": 0, "questions_per_day": 2},
            reindex={"watch": True},
            **shared,
        )
        second = await start_bot(None, **shared)
        database = second.services.database
        assert chat.listeners == [first]
        assert len(versions.receipts(database, 9)) == 1
        await until(lambda: chroma.vectors() == versions.kept(database)[0].chunks)

        question = chat.incoming(BERLIN, thread="t")
        await asyncio.gather(first.receive(question), second.receive(question))
        await chat.settle()
        assert ["140 EUR" in text for text in chat.texts()] == [True]

        await first.stop()
        await until(lambda: chat.listeners == [second])
        assert "115 EUR" in await chat.say("And for Lisbon?", thread="t")
        assert "question limit" in await chat.say(BERLIN)

        chroma.stop()
        write_wiki(tmp_path / "wiki", {"canteen.md": "# Canteen\n\nThe canteen opens at 11:30.\n"})

        async def found():
            hits = await second.services.direct.search("web:a", "canteen")
            return hits and "11:30" in hits[0].snippet

        await until(found)


async def test_people_are_told_of_a_database_outage_and_the_bot_recovers(start_chat):
    require(programs(), "PostgreSQL's server programs are not installed")
    with closing(Postgres()) as server:
        chat = await start_chat(database_url=server.new_database())
        await asyncio.to_thread(server.stop)
        await chat.bot.receive(chat.incoming(BERLIN))
        await until(chat.texts)
        assert "can't reach my database" in chat.texts()[0]
        assert await chat.bot.readiness() == (False, False)
        await asyncio.to_thread(server.start)
        assert "140 EUR" in await chat.say(BERLIN)
        await chat.bot.stop()
