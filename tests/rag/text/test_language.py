import pytest

from rag.text.language import decide_language, guess_language, is_foreign


@pytest.mark.parametrize(
    ("text", "language", "foreign"),
    [
        ("The room must be booked a day ahead.", "en", False),
        ("What is α?", "en", False),
        ("What does the word 报销 mean on the expenses page?", "en", False),
        ("The guide is at example.com, example.de and docs.example.com/de/os", "en", False),
        ("Der Raum wird einen Tag vorher gebucht.", "de", False),
        ("La salle est réservée pour une journée.", "fr", False),
        ("Sala nie jest dostępna w piątek.", "pl", False),
        ("Переговорную нужно бронировать не позже, чем за день, и на час.", "ru", True),
        ("Kubernetes deployment rollback 怎么做", "zh", True),
        ("経費はどこですか", "other", True),
        ("วิธีเชื่อมต่อ office VPN client", "other", True),
        ("make build", None, False),
        ("", None, False),
    ],
)
def test_language_and_script(text, language, foreign):
    assert (guess_language(text), is_foreign(text)) == (language, foreign)


def test_only_the_given_languages_are_guessed():
    assert guess_language("Sala nie jest dostępna.", among=["en", "de"]) is None


@pytest.mark.parametrize(
    ("page", "models"),
    [
        ("Rummet bokas en dag i förväg och är inte till för gäster.", "multilingual"),
        ("Ruang yang kosong dapat dipesan untuk rapat dan pelatihan.", "multilingual"),
        ("# Links\n\n- https://a.example.com\n- https://b.example.com", "english"),
        ("Book the room a day ahead. " * 5 + "Also in 日本語 and 한국어.", "english"),
    ],
)
def test_the_models_follow_the_language_of_the_pages(page, models):
    assert decide_language([page]) == models
