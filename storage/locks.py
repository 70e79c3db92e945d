"""Locks between processes, which a process loses when it dies."""

from contextlib import suppress
from zlib import crc32

from filelock import FileLock, Timeout
from sqlalchemy import Connection, exc, func, select
from sqlmodel import Session

from storage.database import Database


def lock_for_transaction(session: Session, name: str) -> None:
    """Hold a named lock until the transaction ends. SQLite has one writer anyway."""
    connection = session.connection()
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_key(name))))


class Lock:
    """An advisory lock on PostgreSQL, and a file lock beside SQLite."""

    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        self._key = _key(name)
        self._file = FileLock(database.data_dir / f"{name}.lock", thread_local=False)
        self._connection: Connection | None = None

    def acquire(self) -> bool:
        """Take the lock if it is free, without waiting."""
        if not self._database.shared:
            with suppress(Timeout):
                self._file.acquire(blocking=False)
            return self._file.is_locked
        with self._database.translating_errors():
            connection = self._database.engine.connect()
            connection = connection.execution_options(isolation_level="AUTOCOMMIT")
            self._connection = connection
            taken = False
            try:
                # Have the server drop the lock within seconds when this machine vanishes.
                for setting in ("idle = 5", "interval = 2", "count = 3"):
                    connection.exec_driver_sql(f"SET tcp_keepalives_{setting}")
                taken = bool(connection.scalar(select(func.pg_try_advisory_lock(self._key))))
            finally:
                if not taken:
                    self.release()
            return taken

    def held(self) -> bool:
        """A PostgreSQL lock is lost with its connection, so check this during long work."""
        if self._connection is None:
            return self._file.is_locked
        try:
            self._connection.execute(select(1))
        except exc.SQLAlchemyError:
            self.release()
            return False
        return True

    def release(self) -> None:
        self._file.release(force=True)
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(exc.SQLAlchemyError):
                connection.execute(select(func.pg_advisory_unlock(self._key)))
            # Never back to the pool, in case the unlock failed.
            connection.invalidate()
            connection.close()


def _key(name: str) -> int:
    return crc32(f"wikibot:{name}".encode())
