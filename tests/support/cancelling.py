"""Cancels a call in the middle of a script that writes `began`, sleeps, and writes `ended`."""

import asyncio
import time

import pytest


def assert_cancelling_ends_the_script(call, workspace):
    async def main():
        task = asyncio.create_task(call())
        while not (workspace / "began").exists() and not task.done():
            await asyncio.sleep(0.02)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    time.sleep(2)
    assert not (workspace / "ended").exists()
