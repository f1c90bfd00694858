"""Waiting for what an async harness returns."""

import os
from collections.abc import AsyncIterable, Awaitable
from functools import cache
from typing import Any


@cache
def _loop(_pid: int) -> Any:
    """One for each process, since a subject's locks and tasks stay bound to the loop that first used them."""
    import asyncio  # Most harnesses never need it, and it is slow to import.

    return asyncio.new_event_loop()


def has_loop() -> bool:
    return _loop.cache_info().currsize > 0


async def _awaited(value: Awaitable[Any]) -> Any:
    return await value


async def _items(iterable: AsyncIterable[Any], most: int) -> list[Any]:
    items = []
    async for item in iterable:
        items.append(item)
        if len(items) == most:
            break
    return items


def result_of(value: Awaitable[Any]) -> Any:
    loop = value.get_loop() if hasattr(value, "get_loop") else _loop(os.getpid())  # A future has its own.
    return loop.run_until_complete(_awaited(value))


def items_of(iterable: AsyncIterable[Any], most: int) -> list[Any]:
    return list(result_of(_items(iterable, most)))
