from bot.messaging.messages import direct_address
from tests.support import until

BERLIN = "What is the hotel allowance in Berlin?"
UNKNOWN = "Which breed of dog won the agility championship?"


async def results_of(services, channel, count, admin="web:ops"):
    """Waits until the pilot has this many questions, and none that is still to be tried."""

    async def finished():
        view = await services.views.of(direct_address(admin))
        results = await services.pilot_results.of(channel, view)
        return not results.waiting and len(results.questions) == count and results

    return await until(finished, 40)


def by_question(results):
    return {each.question: each for each in results.questions}
