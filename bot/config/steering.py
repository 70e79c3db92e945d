"""What the config file and the console say about search, as the library takes it."""

from bot.config.loading import LiveConfig
from rag.search.steering import DEMOTED, PREFERRED, PathRule, PatternRule, Rule, Steering

FAVOURS = "favours"  # the key of the console's rules, each stored as the fields of a `PathRule`


def steering_of(config: LiveConfig) -> Steering:
    current = config.current
    rules: list[Rule] = []
    for source in current.sources:
        if source.demote:
            rules.append(PatternRule(source.name, DEMOTED, tuple(source.demote)))
        if source.prefer:
            rules.append(PatternRule(source.name, PREFERRED, tuple(source.prefer)))
    rules += [PathRule(**each.value) for each in config.saved(FAVOURS)]
    return Steering(current.search, tuple(rules))
