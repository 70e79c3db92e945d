import sqlite3
from contextlib import closing

import pytest

from rag.indexing.indexer import Run
from rag.safety.masking import MASK


@pytest.mark.parametrize(
    "note",
    [
        "The wifi password is hunter2024!",
        "# Wifi password: hunter2024!\n\n![Desk](https://a.example/p.png?password=hunter2024)",
    ],
)
async def test_a_secret_in_an_added_note_is_stored_and_posted_nowhere(start_chat, note):
    chat = await start_chat(admins=["slack:U1"])
    reply = await chat.command(f"add {note}")
    assert MASK in reply and "hunter" not in reply
    chat.bot.services.indexer().index(Run())
    with closing(sqlite3.connect(chat.bot.services.database.data_dir / "wikibot.db")) as stored:
        dump = "\n".join(stored.iterdump())
    assert "notes/" in dump and "hunter" not in dump
