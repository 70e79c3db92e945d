from bot.answering.suggestions import suggest

PAGES = {
    "keys.md": "# Keys\n\n## Rotating your signing key\n\n1. Open the vault.\n"
    "2. Choose the signing key and press Rotate.\n",
    "bikes.md": "# Bikes\n\nThe repair budget is 80 EUR a year.\n",
    "faq.md": "# Kitchen\n\n## Who empties the dishwasher?\n\n"
    "Whoever arrives first empties the dishwasher.\n",
}


async def test_suggestions_are_made_of_the_wikis_own_words(open_services):
    view = await open_services(PAGES).views.whole()
    assert {each.question: each.path for each in suggest(view, "en")} == {
        "How do I rotate my signing key?": "keys.md",
        "What is the repair budget?": "bikes.md",
        "Who empties the dishwasher?": "faq.md",
    }
