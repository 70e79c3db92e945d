"""The forms in which a question arrives, through the real bot on every platform."""

GATE = "Where is the parking gate?"


async def test_a_bare_forward_is_answered(chat, run_bot):
    await run_bot()
    await chat.forward(GATE)
    assert "Elm Street" in (await chat.next_post()).text


async def test_a_forwarded_command_is_not_run(chat, run_bot):
    await run_bot(admins=[f"{chat.name}:{chat.member}"])
    await chat.forward("/wiki pause")
    await chat.next_post()
    await chat.say(GATE)
    assert "Elm Street" in (await chat.next_post()).text


async def test_a_bare_mention_answers_the_message_or_alert_above_it(chat, run_bot):
    await run_bot()
    await chat.say("", after=await chat.say(GATE, user=chat.colleague, mention=False))
    assert "Elm Street" in (await chat.next_post()).text
    await chat.say("", after=await chat.alert("Staging VPN", "The connection keeps dropping"))
    assert "TCP" in (await chat.next_post()).text


async def test_the_shortcut_answers_a_message(chat, run_bot):
    await run_bot()
    place = getattr(chat, "unjoined_channel", chat.channel)
    await chat.shortcut(await chat.say(GATE, user=chat.colleague, channel=place, mention=False))
    answer = await chat.next_post()
    assert "Elm Street" in answer.text
    assert answer.only_for == (None if chat.name == "telegram" else chat.member)
    chat.refused[:] = [each for each in chat.refused if not each.startswith("conversations.info")]


async def test_another_bots_words_cannot_be_approved(chat, run_bot):
    await run_bot(admins=[f"{chat.name}:{chat.member}"])
    await chat.say(GATE)
    answer = await chat.next_post()
    noise = await chat.say("It is on Mars.", after=answer, user=chat.other_bot, mention=False)
    await chat.say("approve", after=answer if chat.name == "telegram" else noise)
    offer = await chat.next_post()
    assert "Elm Street" in offer.text and "Mars" not in offer.text
