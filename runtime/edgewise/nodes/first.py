"""Take the result of whichever function succeeds first."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any, TypeVar

from edgewise.engine.context import note
from edgewise.nodes.calls import describe, finished, is_failure
from edgewise.nodes.faults import AllFailed

Result = TypeVar("Result")


def first_of(
    functions: Iterable[Callable[..., Result | Awaitable[Result]]],
    *arguments: Any,
    in_turn: bool = False,
) -> Result:
    """Call all with `arguments` at once, and return the first result that is not an exception.

    Async functions that lose are cancelled; others run on, unheard. With `in_turn`, each is
    called only after the one before it has failed.
    """
    waiting = list(functions)
    outcomes: SimpleQueue[tuple[str, Any, BaseException | None]] = SimpleQueue()
    over: Future[None] = Future()
    over.set_running_or_notify_cancel()

    def attempt(function: Callable[..., Any]) -> None:
        name = getattr(function, "__name__", type(function).__name__)
        try:
            result = function(*arguments)
            if inspect.isawaitable(result):
                result = finished(_until(over, result))
            outcomes.put((name, result, None))
        except BaseException as error:
            outcomes.put((name, None, error))

    failures: list[str] = []
    errors: list[BaseException] = []
    try:
        for _ in range(len(waiting)):
            count = 1 if in_turn else len(waiting)
            for function in waiting[:count]:
                # A daemon, so that a loser that hangs cannot keep the process alive.
                run = copy_context().run
                threading.Thread(target=run, args=(attempt, function), daemon=True).start()
            del waiting[:count]
            name, result, error = outcomes.get()
            if error is None:
                note("first_of", {"winner": name, "failed": failures})
                won: Result = result
                return won
            if not is_failure(error):
                raise error
            failures.append(f"{name} raised {describe(error)}")
            errors.append(error)
    finally:
        over.set_result(None)
    if not errors:
        raise AllFailed("first_of was given no functions.")
    message = f"No function succeeded: {'; '.join(failures)}"
    raise AllFailed(message) from BaseExceptionGroup("what each function raised", errors)


async def _until(over: Future[None], result: Awaitable[Any]) -> Any:
    task = asyncio.ensure_future(result)
    asyncio.wrap_future(over).add_done_callback(lambda _: task.cancel())
    return await task
