"""What a node's or router's function takes and returns, read from its signature."""

import builtins
import dis
import inspect
from collections.abc import Callable
from enum import EnumType
from functools import partial
from os.path import basename
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any, Literal, get_args, get_origin, get_type_hints

from edgewise.errors import InvalidGraphError
from edgewise.graph.commands import Command, Send

EXTRAS = ("config", "runtime", "writer", "store")
_PLAIN = (str, int, float, EnumType)
_HARMLESS = (
    Send,
    all,
    any,
    bool,
    enumerate,
    getattr,
    int,
    isinstance,
    len,
    max,
    min,
    range,
    str,
    sum,
)


def _without_partials(call: Any) -> Any:
    return _without_partials(call.func) if isinstance(call, partial) else call


def function_name(call: Any) -> str:
    inner = _without_partials(call)
    return str(getattr(inner, "__name__", type(inner).__name__)).strip("<>")


class Function:
    """A function that is called with the state, and with those `extras` that it names."""

    def __init__(self, call: Callable[..., Any], role: str) -> None:
        if not callable(call):
            raise InvalidGraphError(f"{role} must be a function, not {type(call).__name__}.")
        self.call = call
        self.name = function_name(call)
        inner = _without_partials(call)
        if not inspect.isroutine(inner):
            inner = type(inner).__call__
        self.is_async = inspect.iscoroutinefunction(inner)
        self.written = inspect.unwrap(inner)
        # Seconds that it has blocked for and not yet made up for by quick calls.
        self.debt = 1e-9
        self._reaches_out: bool | None = None
        self.extras: tuple[str, ...] = ()
        self.takes = self.returns = None
        try:
            signature = inspect.signature(call)
        except ValueError:
            # Some functions written in C have none.
            return
        parameters = list(signature.parameters.values())
        bound = call.keywords if isinstance(call, partial) else {}
        names = [p.name for p in parameters[1:] if p.name not in bound]
        self.extras = tuple(name for name in names if name in EXTRAS)
        try:
            signature.bind(None, **dict.fromkeys(self.extras))
        except TypeError as error:
            raise InvalidGraphError(
                f"{role} must take the state, and may take config, runtime and writer:"
                f" {error}.{self.place}"
            ) from None
        self.takes = self._resolved(parameters[0].annotation)
        self.returns = self._resolved(signature.return_annotation)

    def _resolved(self, annotation: Any) -> Any:
        if annotation is inspect.Parameter.empty:
            return None
        if isinstance(annotation, type):
            return annotation
        holder = SimpleNamespace(__annotations__={"hint": annotation})
        try:
            return get_type_hints(holder, getattr(self.written, "__globals__", {}))["hint"]
        except (NameError, TypeError, AttributeError, SyntaxError):
            # It names something that only a type checker sees.
            return None

    @property
    def place(self) -> str:
        """Where it is defined, to end a message with: ` (triage.py:18)`."""
        code = getattr(self.written, "__code__", None)
        return f" ({basename(code.co_filename)}:{code.co_firstlineno})" if code else ""

    def may_block(self) -> bool:
        """Unless it has been quick so far, and can call nothing but its state's own methods."""
        if self._reaches_out is None:
            self._reaches_out = bool(self.extras) or _reaches_out(self.call)
        return self._reaches_out or self.debt > 0

    @property
    def labels(self) -> tuple[Any, ...]:
        """The answers that a `Literal` return type allows."""
        return _literals(self.returns)

    @property
    def gotos(self) -> tuple[Any, ...]:
        """The targets that a `Command[Literal[...]]` return type allows."""
        for option in (self.returns, *get_args(self.returns)):
            if get_origin(option) is Command:
                return _literals(get_args(option)[0])
        return ()


def _reaches_out(call: Any) -> bool:
    if type(call) is not FunctionType or call.__defaults__ or call.__kwdefaults__:
        return True
    codes, names = [call.__code__], set()
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        for step in dis.get_instructions(code):
            if step.opname == "IMPORT_NAME":
                return True
            if step.opname == "LOAD_GLOBAL":
                names.add(step.argval)
    known = vars(builtins) | call.__globals__
    try:
        values = [*map(known.get, names), *(cell.cell_contents for cell in call.__closure__ or ())]
    except ValueError:
        # A variable of its closure has no value yet.
        return True
    return not all(isinstance(v, _PLAIN) or any(v is safe for safe in _HARMLESS) for v in values)


def _literals(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) is Literal else ()
