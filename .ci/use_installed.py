"""Imports every module of the installed package, then prints an answer from ./config.yaml."""

import sys
from importlib import import_module
from pathlib import Path

import wikibot
from wikibot import Answer, Receipt, Source, WikiBot, WikiBotError

folder = Path(wikibot.__file__).parent
for file in folder.rglob("*.py"):
    parts = file.relative_to(folder.parent).with_suffix("").parts
    # These two run when they are imported: the command, and Alembic's script.
    if parts[-1] != "__main__" and parts[-2:] != ("migrations", "env"):
        import_module(".".join(parts).removesuffix(".__init__"))

with WikiBot() as bot:
    assert isinstance(bot.index(), Receipt)
    assert isinstance(bot.search("hotel allowance")[0], Source)
    answer = bot.ask("What is the hotel allowance in Berlin?")
    assert isinstance(answer, Answer)
    try:
        bot.search("hotel allowance", k=0)
    except WikiBotError:
        pass
    else:
        sys.exit("k=0 did not raise WikiBotError")

leaked = {"adapters", "agent", "bot", "rag", "storage"} & sys.modules.keys()
assert not leaked, f"Imported at top level: {leaked}"
print(answer.answer)
