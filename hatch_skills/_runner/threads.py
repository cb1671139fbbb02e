"""Calls sync code from async code and the reverse, keeping the caller's context variables."""

import contextvars
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from inspect import iscoroutinefunction
from typing import Any, TypeVar

T = TypeVar("T")


def is_async(function: object) -> bool:
    return iscoroutinefunction(function) or iscoroutinefunction(type(function).__call__)


def call_sync(function: Callable[..., Any], *arguments: object, **named: object) -> Any:
    """Call a sync or async function from sync code."""
    result = function(*arguments, **named)
    return _wait_for(result) if isinstance(result, Awaitable) else result


async def call_async(function: Callable[..., Any], *arguments: object, **named: object) -> Any:
    """Call a sync or async function from async code. A sync one runs in a thread."""
    if is_async(function):
        return await function(*arguments, **named)
    result = await in_thread(lambda: function(*arguments, **named))
    return await result if isinstance(result, Awaitable) else result


async def in_thread(work: Callable[[], T]) -> T:
    """Run a function in a new thread. Slow scripts would fill `asyncio.to_thread`'s pool."""
    import asyncio

    return await asyncio.wrap_future(_start(work))


def _wait_for(awaitable: Awaitable[T]) -> T:
    """Await from sync code, even where this thread is running an event loop."""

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
