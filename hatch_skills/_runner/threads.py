"""Calls sync code from async code and the reverse, keeping the caller's context variables."""

import contextvars
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeVar

from hatch_skills._model.locks import importing

T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    """Run a function in a new thread. Slow scripts would fill `asyncio.to_thread`'s pool."""
    import asyncio

    return await asyncio.wrap_future(_start(work))


def wait_for(awaitable: Awaitable[T]) -> T:
    """Await from sync code, even where this thread is running an event loop."""

    with importing():
        import asyncio

    async def result() -> T:
        return await awaitable

    return _start(lambda: asyncio.run(result())).result()


def _start(work: Callable[[], T]) -> "Future[T]":
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return future
