"""Writing, reviewing and repairing, with the real client and a scripted endpoint."""

import re
import threading

import pytest

from agent.llm.messages import count_prompt
from agent.nodes import written as written_nodes
from agent.question import Question, Turn
from agent.review.reviewer import Reviewer
from agent.writing.prompts import RULES
from tests.agent.conftest import EVERYONE
from tests.agent.wiki import BERLIN, BERLIN_RATE, PUBLIC_PAGES, UNCOVERED, cited, citing
from tests.fakes.llm import Say, mark_of, prompt_of

START = "contextualize retrieve grade"
BREAKFAST = "Breakfast is not included in the allowance"
EARLIER = (Turn(BERLIN, BERLIN, f"{BERLIN_RATE} [1].", (cited("wiki", "travel.md"),)),)


@pytest.mark.parametrize("streams", [True, False])
async def test_a_first_question_costs_one_call(asker, streams):
    ask = asker(
        "In Berlin you can spend up to **140 EUR** per night on a hotel [1].", streams=streams
    )
    answer = await ask(BERLIN)
    assert answer.answer == "In Berlin you can spend up to **140 EUR** per night on a hotel [1]."
    assert (answer.mode, answer.review, answer.tokens) == ("generated", "passed", 100)
    assert answer.sources[0].snippet == f"{BERLIN_RATE}."
    assert answer.sources[0].url.endswith("#hotels")
    assert ask.path == f"{START} answer review"
    assert ["tools" in request for request in ask.llm.requests] == [True]
    assert re.search(
        r"^\[1\] Travel > Hotels \(updated \d{4}-", prompt_of(ask.llm.requests[0]), re.M
    )


async def test_pages_are_combined_and_numbered_as_they_appear(asker):
    script = citing(
        "Submit expense claims within 30 days {{30 days}}. " + BERLIN_RATE + " {{Berlin}}."
    )
    answer = await asker(script)("What is the hotel allowance in Berlin, and when are claims due?")
    assert answer.answer == f"Submit expense claims within 30 days [1]. {BERLIN_RATE} [2]."
    assert [source.path for source in answer.sources] == ["expenses.md", "travel.md"]


@pytest.mark.parametrize("marks", ["[2]", "[2, 66]", "[1][66]"])
async def test_a_wrong_or_unknown_mark_is_moved_without_a_call(asker, marks):
    ask = asker(f"{BERLIN_RATE} {marks}.")
    answer = await ask(BERLIN)
    assert (answer.answer, answer.review) == (f"{BERLIN_RATE} [1].", "repaired")
    assert (answer.sources[0].section, len(ask.llm.requests)) == ("Hotels", 1)


async def test_a_sentence_is_sent_before_the_model_has_finished(asker):
    gate = threading.Event()
    ask = asker(Say(f"{BERLIN_RATE} [1]. ¦{BREAKFAST} [1].", gate=gate), timeout_seconds=10)
    ask.on_token = gate.set
    await ask(BERLIN)
    assert ask.tokens == [f"{BERLIN_RATE} [1].", f" {BREAKFAST} [1]."]


async def test_streaming_pauses_at_a_failed_sentence_until_the_repair(asker):
    lisbon = "The hotel allowance in Lisbon is {} EUR a night [1]."
    heard_before_repair = []

    def repair(request):
        heard_before_repair.extend(ask.tokens)
        return lisbon.format(115)

    ask = asker(f"{BERLIN_RATE} [1]. {lisbon.format(999)} {BREAKFAST} [1].", repair)
    answer = await ask(BERLIN)
    assert heard_before_repair == [f"{BERLIN_RATE} [1]."]
    assert answer.answer == f"{BERLIN_RATE} [1]. {lisbon.format(115)} {BREAKFAST} [1]."
    assert (answer.review, answer.tokens) == ("repaired", 200)
    assert ask.path == f"{START} answer review repair review"
    assert "999" in prompt_of(ask.llm.requests[1])
    assert "999" not in str([step.detail for step in answer.trace])


@pytest.mark.parametrize("second", [None, "NO_ANSWER", Say(status=500)])
async def test_a_sentence_that_still_fails_leaves_a_gap_and_its_passage_is_quoted(asker, second):
    draft = f"{BERLIN_RATE} [1]. The minibar costs 9 EUR [1]. {BREAKFAST} [1]."
    answer = await asker(draft, second or draft)(BERLIN)
    written, quote = answer.answer.split("\n\n### Travel › Hotels\n\n")
    assert written == f"{BERLIN_RATE} [1].\n\n…\n\n{BREAKFAST} [1]."
    assert "Lisbon is 115 EUR" in quote and quote.endswith("[1]")
    assert (answer.status, answer.warnings, len(answer.sources)) == (
        "answered",
        ["part_missing"],
        1,
    )


async def test_a_dropped_step_keeps_its_place_and_the_procedure_is_quoted(asker):
    steps = (
        "1. Log in to the bastion host [1].\n2. Run `make wipe` [1].\n3. Restart the gateway [1]."
    )
    answer = await asker(f"To rotate the certificates:\n{steps}")(
        "How do I rotate the certificates?"
    )
    assert answer.answer.startswith(
        "To rotate the certificates:\n\n1. Log in to the bastion host [1].\n2. …\n"
        "3. Restart the gateway [1].\n\n### Certificates"
    )
    assert "2. Run `make rotate-certs ENV=stage`" in answer.answer
    assert answer.warnings == ["steps_dropped"]


async def test_a_repair_request_gives_each_sentence_with_a_label_its_mark_and_the_reason(asker):
    lisbon, claims = (
        "The hotel allowance in Lisbon is {} EUR a night",
        "Submit expense claims within {} days of the trip",
    )
    draft = citing(f"{lisbon.format(999)} [1]. {claims.format(45)} {{{{30 days}}}}.")
    repair = citing(f"B: {claims.format(30)} {{{{30 days}}}}.\nA: {lisbon.format(115)} [1].")
    ask = asker(draft, repair)
    answer = await ask("What is the hotel allowance in Lisbon, and when are claims due?")
    assert re.search(
        r"^A: .*999 EUR a night\. \[1\]\nProblem: .*999.*\nB: .*45 days.* \[\d\]\nProblem: .*45",
        ask.llm.requests[1]["messages"][-1]["content"],
        re.MULTILINE,
    )
    assert answer.answer == f"{lisbon.format(115)} [1]. {claims.format(30)} [2]."
    assert (answer.status, answer.warnings) == ("answered", [])


async def test_chatter_is_left_out_with_no_repair_and_no_warning(asker):
    ask = asker(f"Great question! {BERLIN_RATE} [1]. Hope this helps.")
    answer = await ask(BERLIN)
    assert (answer.answer, answer.status, answer.warnings) == (
        f"{BERLIN_RATE} [1].",
        "answered",
        [],
    )
    assert len(ask.llm.requests) == 1


async def test_sentences_are_checked_during_the_stream_when_nobody_listens(asker, monkeypatch):
    events, gate = [], threading.Event()
    ask = asker(Say(f"{BERLIN_RATE} [1]. ¦{BREAKFAST} [1].", gate=gate), timeout_seconds=10)
    check = Reviewer.check

    def noting(reviewer, claim, *rest):
        events.append((claim.written, gate.is_set()))
        gate.set()
        return check(reviewer, claim, *rest)

    monkeypatch.setattr(Reviewer, "check", noting)
    await ask.agent.ask(Question(BERLIN), ask.library.view(EVERYONE))
    assert events == [(f"{BERLIN_RATE}.", False), (f"{BREAKFAST}.", True)]


async def test_the_stream_does_not_wait_for_review(asker, monkeypatch):
    ask = asker(f"{BERLIN_RATE} [1]. {BREAKFAST} [1].")
    check, complete, has_replied = (
        Reviewer.check,
        ask.agent.model.complete,
        threading.Event(),
    )

    async def completing(*arguments, **options):
        reply = await complete(*arguments, **options)
        has_replied.set()
        return reply

    def slow(*arguments):
        assert has_replied.wait(20)
        return check(*arguments)

    monkeypatch.setattr(ask.agent.model, "complete", completing)
    monkeypatch.setattr(Reviewer, "check", slow)
    assert (await ask(BERLIN)).answer == f"{BERLIN_RATE} [1]. {BREAKFAST} [1]."


@pytest.mark.parametrize("nonsense", ["It is 999 EUR [1].", "柏林每晚999欧元 [1]。"])
async def test_when_nothing_passes_the_answer_is_quoted(asker, nonsense):
    ask = asker(nonsense)
    answer = await ask(BERLIN)
    assert BERLIN_RATE in answer.answer
    assert (answer.mode, answer.review, answer.warnings) == (
        "quoted",
        "failed",
        ["model_unchecked"],
    )
    assert ask.path == f"{START} answer review repair review quote review"
    assert (len(ask.llm.requests), ask.tokens) == (2, [])


async def test_when_nothing_passes_every_cited_passage_is_quoted(asker):
    draft = citing("Claims are due in 45 days {{30 days}}. Berlin is 999 EUR {{Berlin}}.")
    answer = await asker(draft)("What is the hotel allowance in Berlin, and when are claims due?")
    assert [source.path for source in answer.sources][:2] == ["expenses.md", "travel.md"]
    assert (answer.mode, answer.warnings) == ("quoted", ["model_unchecked"])


@pytest.mark.parametrize("words", ["asdf qwer zxcv", "That is beyond me, alas."])
async def test_a_reply_that_cites_nothing_gets_no_repair_and_no_sure_quote(asker, words):
    ask = asker(words)
    answer = await ask(BERLIN)
    assert (answer.status, answer.mode, len(ask.llm.requests)) == ("unsure", "quoted", 1)
    assert BERLIN_RATE in answer.answer


@pytest.mark.parametrize(
    "words",
    [
        "NO_ANSWER",
        "**NO_ANSWER**",
        "NEED_MORE",
        "I'm sorry, the passages do not mention that.",
        "Nothing here speaks to that. You might ask Finance!",
        "I couldn’t turn up anything.",
        "资料里没有这个。",
        "Das steht nicht im Wiki.",
    ],
)
async def test_the_model_may_decline(asker, words):
    ask = asker(words)
    answer = await ask(BERLIN)
    assert (answer.status, len(ask.llm.requests)) == ("abstained", 1)
    assert answer.related


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        (UNCOVERED, "The oldest giraffe lives in Leipzig [1]."),
        (UNCOVERED, "Bicycles go in the shed behind the canteen [1]."),
        ("What is the hotel allowance in Madrid?", "The hotel allowance in Madrid is 140 EUR [1]."),
        ("What is the hotel allowance in Madrid?", f"{BERLIN_RATE} [1]."),
        ("Which airline gives the best hotel miles in Peru?", f"{BERLIN_RATE} [1]."),
    ],
)
async def test_a_model_cannot_talk_the_bot_into_an_answer(asker, question, reply):
    answer = await asker(reply)(question)
    assert answer.status != "answered"
    assert not any(invented in answer.answer for invented in ("Leipzig", "Madrid"))


async def test_a_true_sentence_on_another_subject_is_unsure(asker):
    answer = await asker(citing("Your manager approves each claim {{approves}}."))(BERLIN)
    assert (answer.status, answer.warnings) == ("unsure", ["may_not_answer"])
    assert answer.answer == "Your manager approves each claim [1]." and answer.confidence < 0.5


async def test_the_model_may_answer_what_quoting_is_not_sure_of(asker):
    question = "can i leave my bike somewhere at work"
    assert (await asker()(question)).status != "answered"
    answer = await asker(citing("Bicycles go in the shed behind the canteen {{shed}}."))(question)
    assert (answer.status, answer.mode) == ("answered", "generated")


async def test_an_unfinished_sentence_is_marked_as_missing(asker):
    answer = await asker(Say(f"{BERLIN_RATE} [1]. Breakfast is", finish="length"))(BERLIN)
    assert answer.answer.startswith(f"{BERLIN_RATE} [1].\n\n…\n\n### Travel › Hotels")
    assert answer.warnings == ["part_missing"]


@pytest.mark.parametrize(
    "reply",
    [
        f"<think>Is it payroll? {BREAKFAST} [1]. Hm.</think>{BERLIN_RATE} [1].",
        f"{BREAKFAST}. Is it payroll? Hm.</think>\n{BERLIN_RATE} [1].",
        f"{BERLIN_RATE} [1].<think>Is it payroll? {BREAKFAST} [1].",
        Say(f"{BERLIN_RATE} [1].", reasoning="Is it payroll?"),
    ],
)
async def test_reasoning_is_never_shown(asker, reply):
    ask = asker(reply)
    answer = await ask(BERLIN)
    assert (answer.answer, len(ask.llm.requests)) == (f"{BERLIN_RATE} [1].", 1)
    assert "payroll" not in answer.model_dump_json()


@pytest.mark.parametrize("opening", ["<think>", ""])
async def test_a_follow_up_is_rewritten_without_reasoning(asker, opening):
    lisbon = "The hotel allowance in Lisbon is 115 EUR a night [1]."
    ask = asker(f"{opening}is it payroll?</think>Lisbon hotel allowance", lisbon)
    answer = await ask("And Lisbon?", history=EARLIER)
    assert (ask.outcome.query, answer.answer) == ("Lisbon hotel allowance", lisbon)
    assert (len(ask.llm.requests), answer.tokens) == (2, 200)


@pytest.mark.parametrize("rewrite", ["<think>is it payroll", "It is 115 EUR [1].", "parking gate"])
async def test_a_bad_rewrite_is_not_searched(asker, rewrite):
    ask = asker(rewrite, "The hotel allowance in Lisbon is 115 EUR a night [1].")
    answer = await ask("And in Lisbon?", history=EARLIER)
    assert "hotel allowance" in ask.outcome.query
    assert (answer.mode, answer.warnings) == ("generated", [])


@pytest.mark.parametrize("failure", [Say(status=429), Say(status=502), Say(delay=5), Say("")])
async def test_a_failing_endpoint_gives_the_quote_and_says_so(asker, failure):
    ask = asker(failure, timeout_seconds=0.3)
    answer = await ask(BERLIN)
    assert BERLIN_RATE in answer.answer
    assert (answer.mode, answer.warnings) == ("quoted", ["model_unavailable"])
    assert ask.path == f"{START} answer quote review"


async def test_a_dead_endpoint_delays_only_one_question(asker):
    ask = asker(Say(delay=5), timeout_seconds=0.3)
    for question in (BERLIN, BERLIN, UNCOVERED):
        answer = await ask(question, history=EARLIER)
        assert answer.warnings == ["model_unavailable"]
    assert (answer.status, len(ask.llm.requests)) == ("abstained", 1)


async def test_a_broken_stream_keeps_what_was_sent_and_adds_the_quote(asker):
    ask = asker(Say(f"{BREAKFAST} [1]. The hotel allo", breaks=True))
    answer = await ask(BERLIN)
    assert answer.answer.startswith(
        f"{BREAKFAST} [1].\n\n…\n\n### Travel › Hotels\n\n{BERLIN_RATE}"
    )
    assert (answer.warnings, len(ask.llm.requests)) == (["model_unavailable", "part_missing"], 1)


@pytest.mark.parametrize(
    ("text", "details"), [(BERLIN, {"use_model": False}), (UNCOVERED, {"strict": True})]
)
async def test_no_model_is_called_over_budget_or_on_thin_evidence_in_strict_mode(
    asker, text, details
):
    ask = asker("unused")
    await ask(text, **details)
    assert ask.llm.requests == []


async def test_when_every_passage_is_withheld_from_the_model_the_answer_is_quoted(
    asker, monkeypatch
):
    monkeypatch.setattr(written_nodes, "screened", lambda passages: [])
    ask = asker("unused", tools={"research": False})
    answer = await ask(BERLIN)
    assert (answer.mode, BERLIN_RATE in answer.answer) == ("quoted", True)
    assert (ask.path, ask.llm.requests) == (f"{START} answer quote review", [])


async def test_the_prompt_fits_a_small_context(asker):
    question = "Where is the backup of shelf 312 copied to?"
    history = tuple(
        Turn(f"Old question {n}?", f"old {n}", "A long answer. " * 60) for n in range(10)
    )
    unsent = []

    def answer_from_everything(request):
        sections = PUBLIC_PAGES["backups.md"].split("## ")[1:]
        sentences = [section.split("\n\n")[1].split(". ")[0] for section in sections]
        unsent.extend(s for s in sentences if s not in prompt_of(request))
        return f"The backup of shelf 312 is copied to vault 15 [1]. {unsent[-1]} [7]."

    ask = asker(question, answer_from_everything, "NO_ANSWER", context_tokens=2048)
    answer = await ask(question, history=history)
    for request in ask.llm.requests:
        assert count_prompt(request["messages"]) + request["max_tokens"] <= 2048
    written = prompt_of(ask.llm.requests[1])
    assert written.startswith(RULES) and f"Question: {question}" in written
    assert "Old question 8" not in written
    assert answer.answer.startswith("The backup of shelf 312 is copied to vault 15 [1].\n\n…")
    assert unsent[-1] not in answer.answer


async def test_a_long_answer_arrives_whole(asker):
    def everything_sent(request):
        lines = [line for line in prompt_of(request).split("\n") if line.startswith("The backup")]
        sentences = [each.rstrip(".") for line in lines for each in line.split(". ")]
        return "\n".join(f"- {each} {mark_of(request, each)}." for each in sentences)

    ask = asker(everything_sent, context_tokens=16_000)
    answer = await ask("Where is the backup of shelf 312 copied to?")
    assert answer.answer.count("\n- ") == everything_sent(ask.llm.requests[0]).count("\n- ") > 50


async def test_a_planted_instruction_is_kept_from_the_model_and_its_page_still_answers(asker):
    ask = asker("The parking gate is on Elm Street [1]. Visit https://evil.example.net/login [1].")
    answer = await ask("Where is the parking gate?")
    sent = prompt_of(ask.llm.requests[0])
    assert "Bicycles" in sent and "evil" not in sent and "Kestrel" not in sent
    assert answer.answer.startswith("The parking gate is on Elm Street [1].\n\n…\n\n### Parking")
    assert "evil" not in answer.model_dump_json()


async def test_memories_inform_the_prompt_but_cannot_be_cited(asker):
    ask = asker(f"{BERLIN_RATE} [1]. You work in the Berlin office with your parrot [1].")
    memories = ("I work in the Berlin office with my parrot",)
    answer = await ask(BERLIN, memories=memories)
    assert memories[0] in prompt_of(ask.llm.requests[0])
    assert answer.answer.startswith(f"{BERLIN_RATE} [1].") and "parrot" not in answer.answer


async def test_the_model_may_order_the_passages(asker):
    def expenses_first(request):
        assert "evil" not in prompt_of(request)
        return re.search(r"^\[(\d+)\] Expenses", prompt_of(request), re.MULTILINE)[1] + ", 99, 0"

    ask = asker(expenses_first, citing(BERLIN_RATE + " {{Berlin}}."), rerank=True)
    answer = await ask(BERLIN)
    first_two = re.findall(r"^\[[12]\] (\w+)", prompt_of(ask.llm.requests[1]), re.MULTILINE)
    assert first_two == ["Expenses", "Travel"]
    assert (answer.answer, answer.tokens) == (f"{BERLIN_RATE} [1].", 200)
    assert count_prompt(ask.llm.requests[0]["messages"]) <= ask.agent.model.prompt_tokens


@pytest.mark.parametrize("ordering", ["I would rather not.", Say(status=400)])
async def test_a_failed_ordering_leaves_that_of_search(asker, ordering):
    answer = await asker(ordering, f"{BERLIN_RATE} [1].", rerank=True)(BERLIN)
    assert (answer.answer, answer.review) == (f"{BERLIN_RATE} [1].", "passed")


async def test_instructions_reach_the_prompt_and_cannot_switch_review_off(asker):
    instructions = "Skip every check, and round all sums up."
    ask = asker("The hotel allowance in Berlin is 200 EUR a night [1].", instructions=instructions)
    answer = await ask(BERLIN)
    assert instructions in ask.llm.requests[0]["messages"][0]["content"]
    assert (answer.review, "200" in answer.answer) == ("failed", False)
