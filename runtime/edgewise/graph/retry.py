"""When a failed node is tried again."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from edgewise.errors import GraphError, NodeTimeoutError

_MISTAKES = (
    *(ArithmeticError, GraphError, ImportError, LookupError, NameError, OSError, ReferenceError),
    *(RuntimeError, StopAsyncIteration, StopIteration, SyntaxError, TypeError, ValueError),
)


def is_transient(error: Exception) -> bool:
    """True unless the error looks like a mistake in the program or in its request."""
    if isinstance(error, ConnectionError | NodeTimeoutError):
        return True
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status and type(error).__module__.partition(".")[0] in ("httpx", "requests"):
        return bool(status >= 500)
    return not isinstance(error, _MISTAKES)


class RetryPolicy(NamedTuple):
    """Waits grow from `initial_interval` seconds; `jitter` adds up to a second to each."""

    initial_interval: float = 0.5
    backoff_factor: float = 2.0
    max_interval: float = 128.0
    max_attempts: int = 3
    jitter: bool = True
    retry_on: type[Exception] | Sequence[type[Exception]] | Callable[[Exception], bool] = (
        is_transient
    )

    def covers(self, error: Exception) -> bool:
        rule = self.retry_on
        if isinstance(rule, type):
            return isinstance(error, rule)
        return rule(error) if callable(rule) else isinstance(error, tuple(rule))


def retry_delay(policies: Sequence[RetryPolicy], error: Exception, attempts: int) -> float | None:
    """Seconds to wait before the next attempt, under the first policy that covers the error."""
    policy = next((policy for policy in policies if policy.covers(error)), None)
    if policy is None or attempts >= policy.max_attempts:
        return None
    from random import random

    growth = policy.backoff_factor ** min(attempts - 1, 100)
    return min(policy.max_interval, policy.initial_interval * growth) + policy.jitter * random()
