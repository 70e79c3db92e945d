"""Opening the database, and the two kinds of transaction."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import Engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import Session, SQLModel, create_engine

from storage.errors import ConfigError, StorageError

Item = TypeVar("Item")
Arguments = ParamSpec("Arguments")


class Database:
    def __init__(self, data_dir: Path, url: str | None = None) -> None:
        self.data_dir = data_dir
        try:
            data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise ConfigError(
                f"Cannot create data_dir {data_dir}: {error.strerror}. Name a writable folder."
            ) from error
        self.engine = _create_engine(url, data_dir)
        self.shared = self.engine.dialect.name == "postgresql"
        # SQLite's busy handler sleeps for longer and longer, which can starve a writer for seconds.
        self._writing = nullcontext() if self.shared else threading.Lock()
        # Threads of its own, so that a query never queues behind model inference.
        self._threads = ThreadPoolExecutor(8, thread_name_prefix="database")

    async def call(
        self,
        query: Callable[Concatenate["Database", Arguments], Item],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Item:
        """Run one of this package's functions off the event loop."""
        work = partial(query, self, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    @contextmanager
    def read(self) -> Iterator[Session]:
        with self.translating_errors(), Session(self.engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Commit on leaving. On SQLite the write lock is taken at the start, because upgrading
        a read transaction fails at once if another has written."""
        engine = self.engine.execution_options(writing=True)
        session = Session(engine, expire_on_commit=False)
        with self._writing, self.translating_errors(), session, session.begin():
            yield session

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Turn a failure of the driver into a StorageError."""
        try:
            yield
        except (exc.IntegrityError, exc.ProgrammingError):
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            place = self.engine.url.set(query={}).render_as_string(hide_password=True)
            raise StorageError(
                f"The database at {place} failed: {cause}. "
                "Check that it is reachable and writable, and that its disk has room."
            ) from error

    def insert(self, table: type[SQLModel]) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that supports ON CONFLICT."""
        return postgresql.insert(table) if self.shared else sqlite.insert(table)

    def close(self) -> None:
        self._threads.shutdown()
        self.engine.dispose()


def batched(items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
    """Both databases limit the parameters of one statement."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def _create_engine(url: str | None, data_dir: Path) -> Engine:
    advice = "database_url must look like postgresql://user@host/name or sqlite:///file.db."
    try:
        parsed = make_url(url or "sqlite://")
    except (exc.ArgumentError, ValueError) as error:
        raise ConfigError(advice) from error
    options: dict[str, Any] = {"hide_parameters": True, "pool_size": 5, "max_overflow": 30}
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        # Keepalives let a replica notice within seconds that it has lost its locks.
        timeouts = {"connect_timeout": 3, "keepalives_idle": 5, "keepalives_interval": 2}
        return create_engine(
            parsed.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            connect_args={**timeouts, "tcp_user_timeout": 10_000},
            **options,
        )
    if parsed.get_backend_name() != "sqlite":
        raise ConfigError(advice)
    parsed = parsed.set(database=parsed.database or str(data_dir / "wikibot.db"))
    engine = create_engine(parsed, connect_args={"timeout": 30}, **options)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=NORMAL")
        connection.execute("PRAGMA secure_delete=ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Any) -> None:
        writing = connection.get_execution_options().get("writing")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    return engine
