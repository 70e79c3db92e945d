import base64
import json

from playwright.async_api import expect

from bot.evaluation import searching
from bot.evaluation.cases import Result
from bot.evaluation.measures import misses
from bot.evaluation.questions import read_questions
from bot.pilot import results
from rag.indexing.indexer import Run
from tests.adapters.web.browser import PHONE, button, sign_in
from tests.adapters.web.support import ATTACK, BERLIN, SALARY, UNKNOWN, leaks, ok, refused
from tests.fakes.plain import PlainPlatform
from tests.support import WIKI, until, write_config, write_wiki

PILOT = "/api/admin/pilot/slack:C1"
BIKES = "Is there a gate for bikes?"


async def finished(client, path=PILOT):
    async def read():
        found = await ok(client.get(path))
        return not found["waiting"] and found

    return await until(read)


async def paste(client, *questions, path=PILOT):
    await ok(client.post(f"{path}/questions", json={"text": "\n".join(questions)}))
    return {each["question"]: each for each in (await finished(client, path))["questions"]}


async def mark(client, question, value, path=PILOT):
    return await ok(client.put(f"{path}/questions/{question['id']}", json={"mark": value}))


async def test_marks_become_a_file_for_eval_and_the_gate(site, tmp_path):
    ops, services = site.client("web:ops"), site.services
    found = await paste(ops, BERLIN, BIKES, UNKNOWN, "Where do I park?")
    for text, value in ((BERLIN, "right"), (BIKES, "wrong"), (UNKNOWN, "uncovered")):
        await mark(ops, found[text], value)
    file = tmp_path / "questions.jsonl"
    file.write_bytes((await ops.get(f"{PILOT}/questions.jsonl")).content)
    cases = {case.question: case for case in read_questions(file)}

    assert cases.keys() == {BERLIN, BIKES, UNKNOWN} and cases[UNKNOWN].unanswerable
    assert cases[BERLIN].pages == ("wiki:travel.md",) and "140 EUR" in cases[BERLIN].answers[0]
    shown = {each.question: each.answer for each in (await _results(site)).questions}
    assert misses(Result(case=cases[BERLIN], answer=shown[BERLIN])) == []
    assert "shows" in misses(Result(case=cases[BIKES], answer=shown[BIKES]))[0]
    assert searching.gate(file, await services.views.whole(), 1) is None
    await services.moderation.hide("wiki", "travel.md")
    assert "hit@5" in searching.gate(file, await services.views.whole(), 1)


async def _results(site):
    return await site.services.pilot_results.of("slack:C1", await site.services.views.whole())


async def test_a_restricted_channels_pilot_is_closed_to_other_admins(site, tmp_path):
    ops, hana, path = site.client("web:ops"), site.client("web:hana"), "/api/admin/pilot/slack:CHR"
    assert not leaks(await paste(hana, SALARY))
    salary = (await paste(hana, SALARY, path=path))[SALARY]
    assert "98765" in salary["answer"]["answer"]
    await mark(hana, salary, "right", path)

    seen = await ok(ops.get(path))
    assert (seen["questions"], seen["withheld"], seen["curve"][0]["answered"]) == ([], 1, 0)
    assert (await ops.get(f"{path}/questions.jsonl")).text == ""
    assert (await refused(ops.put(f"{path}/questions/{salary['id']}", json={"mark": None})))[
        0
    ] == 404
    for request in (
        ops.post(f"{path}/questions", json={"text": SALARY}),
        ops.post(f"{path}/replay", json={}),
        ops.put(f"{path}/mode", json={"mode": "help", "threshold": 0.5}),
        ops.delete(f"{path}/questions"),
    ):
        assert await refused(request) == (403, "not_your_channel")
    await site.services.moderation.hide("hr", "bands.md")
    assert not leaks(await ok(hana.get(path)))


async def test_asking_again_keeps_only_the_marks_of_unchanged_answers(site, tmp_path):
    ops = site.client("web:ops")
    for question in (await paste(ops, BERLIN, BIKES)).values():
        await mark(ops, question, "right")
    write_wiki(tmp_path / "wiki", {"travel.md": WIKI["travel.md"].replace("140", "160")})
    site.services.indexer().index(Run())
    site.services.library.refresh()
    assert (await ok(ops.get(PILOT)))["outdated"] == 2
    await ok(ops.post(f"{PILOT}/again"))
    found = await finished(ops)
    assert {q["question"]: q["mark"] for q in found["questions"]} == {BERLIN: None, BIKES: "right"}
    assert found["outdated"] == 0 and "160 EUR" in json.dumps(found)


async def test_uploads_are_decoded_and_bad_input_is_explained(site):
    ops = site.client("web:ops")
    table = f"notes;question\nx;Où est le parking ?\n;{ATTACK}\n".encode("utf-16")
    upload = {"file": base64.b64encode(table).decode()}
    assert await ok(ops.post(f"{PILOT}/questions", json=upload)) == {"added": 2}
    assert await ok(ops.post(f"{PILOT}/questions", json=upload)) == {"added": 0}
    found = {each["question"]: each["answer"] for each in (await finished(ops))["questions"]}
    assert found.keys() == {"Où est le parking ?", ATTACK} and found[ATTACK] is None

    for body, reason in (
        ({"text": " \n"}, "question_count"),
        ({"text": "Why?\n" * 501}, "question_count"),
        ({"text": '{"question": '}, "refused"),
        ({"file": "a"}, "invalid"),
    ):
        assert await refused(ops.post(f"{PILOT}/questions", json=body)) == (422, reason)
    assert await refused(ops.post(f"{PILOT}/replay", json={})) == (422, "no_history")
    for channel in ("slack:general", "slack:D1", "slack:*", "slack:C1.sources"):
        request = ops.put(f"/api/admin/pilot/{channel}/mode", json={"mode": "shadow"})
        assert await refused(request) == (404, "no_channel")


async def test_usage_is_counted_for_each_channel_even_after_erasure(start_site, database_url):
    chat = PlainPlatform()
    channels = {"slack:C1": {"mode": "help", "strict_confidence": 0.6}}
    site = await start_site(platforms=[chat], channels=channels, database_url=database_url)
    chat.bot = site.bot
    [reply] = await chat.send(BERLIN, addressed=False)
    await chat.send(reply.buttons[0].action, kind="button")
    await chat.send(UNKNOWN, addressed=False)
    await chat.send(BERLIN, channel="C2")
    await chat.send(BERLIN, channel="D1", reach="direct")
    for _ in range(2):
        found = (await ok(site.client("web:ops").get("/api/admin/usage/channels")))["channels"]
        figures = [(e["channel"]["id"], e["questions"], e["answered"], e["helpful"]) for e in found]
        assert figures == [("slack:C1", 2, 1, 1), ("slack:C2", 1, 1, 0)]
        assert [each["channel"]["threshold"] for each in found] == [0.6, 0.8]
        await site.services.feedback.forget("slack:U1")


async def test_an_admin_pilots_a_channel_by_keyboard_and_takes_it_live(start_site, browse):
    chat = PlainPlatform()
    site = await start_site(platforms=[chat])
    chat.bot = site.bot
    page = await sign_in(browse, site, "ops", "admin/pilot")
    await page.get_by_role("link", name="#help").click()
    await button(page, "Put in shadow").click()
    await button(page, "Leave shadow").click()
    await expect(page.locator(".pilot-title")).to_contain_text("Answers when mentioned")
    await button(page, "Put in shadow").click()
    await expect(page.get_by_text("Listening")).to_be_visible()
    await chat.send(BERLIN, addressed=False, thread="t1")
    await chat.send("<b>140</b>, I think", addressed=False, thread="t1", user="U2")
    await button(page, "Add questions").click()
    await page.get_by_label("One question on each line").fill(f"{BIKES}\n{UNKNOWN}")
    await button(page, "Try them").click()

    await expect(page.locator(".trial")).to_have_count(3)
    opened = page.locator(".trial.open")
    await expect(opened).to_contain_text("140 EUR")
    await expect(opened.locator(".replies")).to_contain_text("<b>140</b>, I think")
    for key in "rwn":
        await page.keyboard.press(key)
    await expect(page.get_by_text("3 of 3 marked")).to_be_visible()
    slider = page.get_by_role("slider")
    await slider.press("Home")
    await expect(page.locator(".reading")).to_have_text("At 0.10: 2 answered, 1 of 2 right")
    await expect(page.locator(".verdict")).to_contain_text("Expect 10% to 91%")
    await slider.fill("0.75")
    await page.reload()
    await expect(page.locator(".reading")).to_have_text("At 0.75: 1 answered, 1 of 1 right")
    async with page.expect_download() as download:
        await button(page, "Download 3 questions").click()
    assert len(read_questions(await (await download.value).path())) == 3

    assert chat.messages == {}
    await button(page, "Go live at 0.75").click()
    await expect(page.locator(".pilot-title")).to_contain_text("Live at 0.75")
    assert "140 EUR" in await chat.say(BERLIN, addressed=False)
    await page.goto(f"{site.url}/#/admin/usage")
    await expect(page.get_by_role("row", name="#help")).to_contain_text("Live at 0.75")

    await page.goto(f"{site.url}/#/admin/settings")
    mode = page.locator(".line", has_text="channels.slack:C1.mode")
    await expect(mode).to_contain_text("Set in the console by web:ops")
    await button(mode, "Remove").click()
    await button(page.locator("dialog"), "Remove").click()
    await expect(mode).to_have_count(0)
    assert await chat.say(BERLIN, addressed=False) == ""


async def test_a_key_marks_only_the_question_in_sight(site, browse):
    ops = site.client("web:ops")
    await paste(ops, BIKES, UNKNOWN)
    short = {"viewport": {"width": 1000, "height": 500}}
    page = await sign_in(browse, site, "ops", "admin/pilot?channel=slack:C1", **short)
    opened = page.locator(".trial.open")
    await expect(opened).to_contain_text(BIKES)
    await page.keyboard.press("w")
    await expect(opened).to_be_in_viewport()
    await expect(page.get_by_text("0 of 2 marked")).to_be_visible()

    await paste(ops, BERLIN)
    await expect(page.locator(".trial").first).to_contain_text(BERLIN)
    await page.keyboard.press("r")
    await expect(page.locator(".trial", has_text=BIKES).locator(".badge")).to_have_text("Right")


async def test_the_suggested_threshold_keeps_the_right_answers_only(site, browse):
    ops = site.client("web:ops")
    known = [BERLIN, BERLIN.replace("Berlin", "Lisbon"), "Where is the parking gate?"]
    known += ["How many days of paid vacation do we get?", "How do I book flights?"]
    for text, question in (await paste(ops, *known, BIKES)).items():
        await mark(ops, question, "right" if text in known else "wrong")
    page = await sign_in(browse, site, "ops", "admin/pilot?channel=slack:C1&threshold=0.1")
    await expect(page.locator(".reading")).to_contain_text("6 answered, 5 of 6 right")
    await page.locator(".suggested").click()
    await expect(page.locator(".reading")).to_contain_text("5 answered, 5 of 5 right")


async def test_answers_are_outdated_by_steering_but_not_by_going_live(site, browse):
    ops = site.client("web:ops")
    await paste(ops, BERLIN)
    await ok(ops.put(f"{PILOT}/mode", json={"mode": "help", "threshold": 0.6}))
    assert (await ok(ops.get(PILOT)))["outdated"] == 0
    await site.services.console_settings.add("web:ops", "search.synonyms", "1", ["inn", "hotel"])
    page = await sign_in(browse, site, "ops", "admin/pilot?channel=slack:C1")
    await expect(page.locator(".verdict")).to_contain_text("1 answer is older than a change")
    await button(page.locator(".verdict"), "Ask again").click()
    await expect(page.locator(".verdict")).not_to_contain_text("is older")
    await finished(ops)
    await site.services.moderation.hide("wiki", "parking.md")
    assert (await ok(ops.get(PILOT)))["outdated"] == 1


async def test_marked_questions_stay_when_there_are_too_many(site, monkeypatch):
    ops = site.client("web:ops")
    await mark(ops, (await paste(ops, BERLIN))[BERLIN], "right")
    await paste(ops, BIKES)
    monkeypatch.setattr(results, "_MOST_SHOWN", 1)
    found = await ok(ops.get(PILOT))
    assert ([each["question"] for each in found["questions"]], found["older"]) == ([BERLIN], 1)


async def test_on_a_phone_the_config_file_wins_and_says_what_to_write(start_site, browse, tmp_path):
    site = await start_site(channels={"slack:C1": {"mode": "shadow"}})
    await paste(site.client("web:ops"), BERLIN)
    page = await sign_in(browse, site, "ops", "admin/pilot?channel=slack:C1", **PHONE)
    await button(page, "Right").click()
    await button(page, "Go live at 0.80").click()
    await expect(page.locator("dialog pre")).to_contain_text("strict_confidence: 0.8")
    assert await page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
    assert site.services.config.saved() == []

    write_config(tmp_path, admins=["web:ops"], channels={"slack:C1": {"mode": "help"}})
    await button(page, "I've edited the file").click()
    await expect(page.locator(".pilot-title")).to_contain_text("Live at 0.80")
