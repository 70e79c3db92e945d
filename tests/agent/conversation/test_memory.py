import pytest

from agent.conversation.memory import HALF_LIFE_SECONDS, Memory
from agent.conversation.statements import find_statements
from storage.conversations.memories import save_memory
from storage.conversations.tables import StoredMemory
from storage.errors import WikiBotError

ANN, BOB = "slack:U1", "slack:U2"


class Clock:
    now = 1_000_000.0

    def __call__(self):
        self.now += 1
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def memory(database, clock):
    return Memory(database, clock)


@pytest.mark.parametrize(
    ("message", "facts", "nothing_else"),
    [
        ("I work in the Berlin office", ["I work in the Berlin office"], True),
        ("Hi, I’m on the payments team.", ["I’m on the payments team"], True),
        ("I'm a contractor, do I get leave?", ["I'm a contractor"], False),
        ("I live in Porto and I work remotely", ["I live in Porto", "I work remotely"], True),
        ("我在上海办公室工作。", ["我在上海办公室工作"], True),
        ("我是研究生，能借几本书？", ["我是研究生"], False),
        (
            "I work in the Berlin office and need the wifi password",
            ["I work in the Berlin office"],
            False,
        ),
        ("Can I work in the Berlin office?", [], False),
        ("If I moved to Spain, I work remotely", [], False),
        ("I am locked out", [], False),
        ("I'm a bit lost", [], False),
        ("My manager is out sick", [], False),
        ("My password is hunter2", [], False),
        ("我在哪里上班", [], False),
    ],
)
def test_lasting_facts_are_distinguished_from_questions_and_complaints(
    message, facts, nothing_else
):
    assert find_statements(message) == (facts, nothing_else)


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("I work in the Berlin office", "I moved to Lisbon"),
        ("I work in the Berlin office", "my office is Lisbon"),
        ("My favourite editor is Vim", "my favourite editor is Emacs"),
        ("I park in bay 12", "I park in bay 7"),
        ("我在北京工作", "我调到上海了"),
    ],
)
def test_newer_replaces_older_and_leaves_the_rest(memory, older, newer):
    displaced = [memory.remember(ANN, fact) for fact in (older, "I am on the payments team", newer)]
    assert displaced == [[], [], [older]]
    assert memory.facts(ANN) == [newer, "I am on the payments team"]


@pytest.mark.parametrize(
    ("older", "stored_topic", "newer"),
    [
        (
            "I may not park in bay B-12 on Fridays",
            "50bcb65137f2d9084d047491f3419dca",
            "I may not park in bay B-7 on Fridays",
        ),
        ("我的车停在12号", "24d650e2f1c99c085b74180cd23ea364", "我的车停在7号"),
        ("I work in the Berlin office", "5cc3f82838ba7260203e4590ce03d00e", "I moved to Lisbon"),
    ],
)
def test_a_fact_stored_by_version_0_1_is_replaced(memory, database, older, stored_topic, newer):
    stored = StoredMemory(user=ANN, kind="fact", topic=stored_topic, text=older, noted_at=1)
    save_memory(database, stored, keep=50)
    memory.remember(ANN, newer)
    assert memory.facts(ANN) == [newer]


def test_memory_is_per_user_and_can_be_erased_or_aged_out(any_database, clock):
    memory = Memory(any_database, clock)
    for user in (ANN, BOB):
        memory.remember(user, "I work in the Berlin office")
        memory.note_exchange(user, "hotel allowance in Berlin")
    later = clock()
    memory.remember(BOB, "I work in the Lisbon office")
    memory.forget(ANN)
    assert memory.recall(ANN, "hotel allowance") == ()
    assert len(memory.recall(BOB, "hotel allowance")) == 2
    memory.expire(before=later)
    assert (memory.facts(BOB), memory.exchanges(BOB)) == (["I work in the Lisbon office"], [])


def test_related_exchanges_fade(memory, clock):
    memory.note_exchange(ANN, "What is the hotel allowance in Berlin?")
    memory.note_exchange(ANN, "Where is the parking gate?")
    recalled = []
    for _ in range(3):
        recalled.append(memory.recall(ANN, "Has the hotel allowance changed?"))
        clock.now += HALF_LIFE_SECONDS
    earlier = ("Asked earlier: What is the hotel allowance in Berlin?",)
    assert recalled == [earlier, earlier, ()]


def test_an_exchange_is_not_recalled_by_its_filler_words(memory):
    memory.note_exchange(ANN, "And how much is hotel allowance Berlin there again?")
    assert memory.recall(ANN, "And how much is it there again?") == ()


def test_only_the_newest_facts_are_kept_and_related_ones_come_first(memory):
    for n in range(55):
        memory.remember(ANN, f"My locker{'x' * n} is blue" if n != 10 else "My bicycle is red")
    assert len(memory.facts(ANN)) == 50
    assert memory.recall(ANN, "Where does a bicycle go?")[0] == "My bicycle is red"


def test_a_secret_is_not_kept(memory):
    token = "ghp_" + "a1B2" * 9
    memory.remember(ANN, f"My token is {token}")
    assert token not in memory.facts(ANN)[0]


@pytest.mark.parametrize("fact", [" \u200b", "long " * 200])
def test_an_empty_or_long_fact_is_refused(memory, fact):
    with pytest.raises(WikiBotError):
        memory.remember(ANN, fact)
