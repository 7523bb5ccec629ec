"""Shared resources, such as a database, that start when they are needed and stop on exit."""

import asyncio
import contextvars
import inspect
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from typing import Any, Generic, TypeVar

import anyio

from .failures import CodedError
from .settings import SettingError, is_verifying
from .threads import NO_LIMITER

logger = logging.getLogger(__name__)

T = TypeVar("T")
LONGEST_PAUSE_SECONDS = 30


class Service(Generic[T]):
    def __init__(self, name: str, manager: Callable[[], AbstractAsyncContextManager[T]]) -> None:
        self.name = name
        self._manager = manager
        self._run: Run[T] | None = None

    @property
    def is_running(self) -> bool:
        return self._run is not None and self._run.started and not self._run.task.done()

    async def get(self) -> T:
        """The service's value. It starts the service, unless that is running or starting."""
        run = self._start()
        await run.settled.wait()
        if run.failure:
            raise CodedError(run.failure.code, str(run.failure), retryable=run.failure.retryable)
        return run.value

    def get_sync(self) -> T:
        """The same, for a plain `def`, which runs in a thread."""
        return anyio.from_thread.run(self.get)

    def _start(self) -> "Run[T]":
        if is_verifying():
            raise CodedError("UNAVAILABLE", f"{self.name} does not start while MCP_VERIFY is 1.")
        if self._run is None or self._run.task.done():
            if stopping.is_set():
                raise CodedError("UNAVAILABLE", "The server is shutting down.", retryable=True)
            self._run = Run(self.name, self._manager)
        return self._run


class Run(Generic[T]):
    """One start and stop, in a task of its own, so that it outlives the call that asked for it."""

    value: T
    started = False
    failure: CodedError | None = None

    def __init__(self, name: str, manager: Callable[[], AbstractAsyncContextManager[T]]) -> None:
        self.name = name
        self.settled = asyncio.Event()
        self.released = asyncio.Event()
        # An empty context, as the service does not belong to that call's caller or trace.
        self.task = asyncio.create_task(self.hold(manager), context=contextvars.Context())
        runs.append(self)

    async def hold(self, manager: Callable[[], AbstractAsyncContextManager[T]]) -> None:
        try:
            async with manager() as self.value:
                # Behind the services that it has just used, so that it stops before them.
                runs.remove(self)
                runs.append(self)
                self.started = True
                self.settled.set()
                await self.released.wait()
        except (Exception, SystemExit) as error:
            what = "failed" if self.started else "could not start"
            logger.exception("The service %s %s", self.name, what)
            # The cause stays in the log, as it may hold a password.
            message = f"The service {self.name} {what}. The server's log has the cause."
            hidden = CodedError("UNAVAILABLE", message, retryable=True)
            self.failure = error if isinstance(error, CodedError) else hidden
        finally:
            runs.remove(self)
            self.settled.set()


defined: list[Service[Any]] = []
runs: list[Run[Any]] = []
stopping = asyncio.Event()


def define_service(function: Callable[[], AsyncIterator[T] | Iterator[T]]) -> Service[T]:
    """Makes a service of a generator, which starts it, yields its value, and then stops it."""
    manager: Callable[[], AbstractAsyncContextManager[T]]
    if inspect.isasyncgenfunction(function):
        manager = asynccontextmanager(function)
    elif inspect.isgeneratorfunction(function):
        manager = in_threads(function)
    else:
        raise SettingError(f"The service {function.__name__} must yield its value, once.")
    service: Service[T] = Service(function.__name__, manager)
    defined.append(service)
    return service


def in_threads(function: Callable[[], Any]) -> Callable[[], AbstractAsyncContextManager[Any]]:
    """A plain generator may block, so it starts and stops off the event loop."""

    @asynccontextmanager
    async def manager() -> AsyncIterator[Any]:
        blocking = contextmanager(function)()
        yield await anyio.to_thread.run_sync(blocking.__enter__, limiter=NO_LIMITER)
        await anyio.to_thread.run_sync(blocking.__exit__, None, None, None, limiter=NO_LIMITER)

    return manager


# Those that must run for the server to be healthy. The event loop holds its tasks only weakly.
kept: dict[Service[Any], asyncio.Task[None]] = {}


def keep_services_running() -> None:
    for service in defined:
        kept[service] = asyncio.create_task(keep_running(service))


async def keep_running(service: Service[Any]) -> None:
    pause = 1
    while not stopping.is_set():
        run = service._start()
        await asyncio.wait([run.task])
        pause = 1 if run.started else pause
        await asyncio.sleep(pause)
        pause = min(pause * 2, LONGEST_PAUSE_SECONDS)


def are_ready() -> bool:
    return all(service.is_running for service in kept)


async def stop_services(seconds: float) -> None:
    """Stops the latest first. One that is slow keeps the next waiting only for its share."""
    stopping.set()
    share = seconds / (len(runs) + 1)
    for run in runs[::-1]:
        run.released.set()
        await asyncio.wait([run.task], timeout=share)
    for run in runs[:]:
        await asyncio.wait([run.task])


def allow_restart() -> None:
    """After `stop_services`, for the code that a reload brings."""
    for task in kept.values():
        task.cancel()
    kept.clear()
    stopping.clear()
