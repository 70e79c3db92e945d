import pytest

from bot.messaging.refusals import RefusedError
from storage.errors import ConfigError
from tests.support import write_config

MODE = "channels.slack:C1.mode"


async def test_a_setting_holds_at_once_in_every_process_until_removed(open_services, database_url):
    services = open_services(index=False, database_url=database_url)
    other = open_services(None, index=False)
    await services.console_settings.set("web:ann", {MODE: "off"})
    await services.console_settings.set("web:bo", {MODE: "help"})
    assert services.config.current.channels["slack:C1"].mode == "help"
    assert open_services(None, index=False).config.current.channels["slack:C1"].mode == "help"
    [(saved, overridden)] = await other.console_settings.listed()
    assert (saved.key, saved.value, saved.author, overridden) == (MODE, "help", "web:bo", False)

    await other.console_settings.remove(MODE)
    assert other.config.current.channels == {}
    with pytest.raises(RefusedError):
        await other.console_settings.remove(MODE)


async def test_the_config_file_wins(open_services, tmp_path):
    services = open_services(index=False)
    settings = services.console_settings
    await settings.set("web:ann", {MODE: "help"})
    write_config(tmp_path, channels={"slack:C1": {"mode": "off"}})
    assert services.config.current.channels["slack:C1"].mode == "off"
    assert [overridden for _, overridden in await settings.listed()] == [True]
    with pytest.raises(RefusedError, match=f"config file sets {MODE}"):
        await settings.set("web:ann", {"notices.answers": False, MODE: "mention"})
    assert services.config.current.notices.answers


async def test_entries_join_a_list_and_other_keys_are_only_kept(open_services):
    services = open_services(index=False, helpers=["slack:U1"])
    await services.console_settings.add("web:ann", "helpers", "U2", "slack:U2")
    await services.console_settings.add("web:ann", "notes", "first", {"text": "Hello"})
    assert services.config.current.helpers == ["slack:U1", "slack:U2"]
    assert [each.value for each in services.config.saved("notes")] == [{"text": "Hello"}]


async def test_a_wrong_value_is_refused_and_not_stored(open_services):
    services = open_services(index=False)
    with pytest.raises(ConfigError, match=MODE):
        await services.console_settings.set("web:ann", {MODE: "loud"})
    assert await services.console_settings.listed() == []
