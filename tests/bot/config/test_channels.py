import pytest

from bot.config.settings import Config
from bot.messaging.channels import settings_at, unprompted_threshold
from bot.messaging.messages import Address, channel_address
from tests.support import wikibot, write_config

CONFIG = Config.model_validate(
    {
        "channels": {
            "*": {"mode": "off", "strict_confidence": 0.9, "sources": []},
            "slack:*": {"mode": "shadow"},
            "slack:C1": {"strict_confidence": 0.3},
            "slack:C2": {"mode": "mention"},
        }
    }
)


@pytest.mark.parametrize(
    ("channel", "mode", "threshold"),
    [
        ("discord:1", "off", 0.9),
        ("slack:C9", "shadow", 0.9),
        ("slack:C1", "shadow", 0.3),
        ("slack:C2", "mention", 0.9),
    ],
)
def test_each_key_comes_from_the_most_specific_entry(channel, mode, threshold):
    address = channel_address(channel)
    assert settings_at(CONFIG, address).mode == mode
    assert settings_at(CONFIG, address).sources == []
    assert unprompted_threshold(CONFIG, address) == threshold
    assert unprompted_threshold(CONFIG, address, in_thread=True) == max(threshold, 0.8)


@pytest.mark.parametrize(
    "address",
    [
        Address(platform="web", channel="", user="ops", reach="direct"),
        Address(platform="discord", channel="4", user="1", reach="direct"),
        Address(platform="slack", channel="D1", user="U1", reach="ephemeral"),
    ],
)
def test_defaults_leave_direct_conversations_alone(address):
    assert (settings_at(CONFIG, address).mode, settings_at(CONFIG, address).sources) == (
        "mention",
        None,
    )


def warnings(*keys, **config):
    channels = {key: {} for key in keys}
    return Config.model_validate({"channels": channels, **config}).channel_warnings()


def test_a_key_that_can_never_match_is_named():
    assert warnings("*", "slack:*", "slack:C01AB", "discord:12", "telegram:-100") == []
    for key in ("slack:#help", "slack:help", "slack:C*", "slack:U1", "discord:talk", "web:*"):
        [warning] = warnings(key)
        assert f"'{key}' in `channels` can never match" in warning


def test_no_default_opens_a_restricted_source():
    source = {"name": "hr", "path": "hr", "visible_to": {"channels": ["slack:*", "slack:C1"]}}
    [warning] = warnings(sources=[source])
    assert "'slack:*' in `visible_to` of the source hr can never match" in warning


async def test_the_doctor_warns_of_it_and_lists_what_the_console_set(open_services, tmp_path):
    values = {"channels.slack:C1.mode": "help", "channels.slack:C2.mode": "help"}
    await open_services(index=False).console_settings.set("web:ops", values)
    channels = {"slack:#help": {"mode": "help"}, "*": {"mode": "off"}, "slack:C2": {"mode": "off"}}
    write_config(tmp_path, channels=channels)
    lines = wikibot(tmp_path, "doctor").stdout.splitlines()
    assert [each for each in lines if "Console settings" in each] == [
        "ok    Console settings: channels.slack:C1.mode. See Admin, Settings.",
        "note  Console settings: The config file overrides channels.slack:C2.mode.",
    ]
    [line] = [each for each in lines if "never" in each]
    assert line.startswith("note  Channels: 'slack:#help' in")
