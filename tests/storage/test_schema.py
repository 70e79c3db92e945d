import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from storage.errors import ConfigError, StorageError
from storage.locks import Lock
from storage.schema import all_tables, open_database
from tests.support import free_port


def test_the_migrations_build_exactly_the_tables(any_database):
    with any_database.read() as session:
        assert (
            compare_metadata(MigrationContext.configure(session.connection()), all_tables()) == []
        )


def test_data_of_a_newer_version_is_refused(any_database, database_url):
    with any_database.write() as session:
        session.connection().execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StorageError, match="newer wikibot"):
        open_database(any_database.data_dir, database_url)


def test_a_lock_has_one_holder(any_database):
    first, second = Lock(any_database, "a"), Lock(any_database, "a")
    assert first.acquire() and first.held()
    assert not second.acquire() and not second.held()
    first.release()
    assert second.acquire()
    second.release()


def test_a_lock_is_lost_with_its_connection(tmp_path, postgres):
    database = open_database(tmp_path, postgres.new_database())
    lock = Lock(database, "a")
    assert lock.acquire()
    with database.read() as session:
        kill = "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE locktype = 'advisory'"
        ours = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        session.connection().execute(text(f"{kill} AND {ours}"))
    assert not lock.held()
    database.close()


def test_an_absent_server_is_named_without_its_password(tmp_path):
    with pytest.raises(StorageError, match="reachable") as raised:
        open_database(tmp_path, f"postgresql://bot:hunter2@127.0.0.1:{free_port()}/wiki")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("url", ["mysql://bot@127.0.0.1/wiki", "not a url"])
def test_other_databases_are_refused(tmp_path, url):
    with pytest.raises(ConfigError, match="postgresql://"):
        open_database(tmp_path, url)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "wikibot.db").write_bytes(b"not a database" * 100)
    with pytest.raises(StorageError, match=r"wikibot\.db"):
        open_database(tmp_path)
