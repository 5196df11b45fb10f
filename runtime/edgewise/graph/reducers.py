"""How a write is combined with a key's value. This module stands alone: exports copy its text."""

from typing import Any


def Remove(item: Any) -> Any:
    """A write that takes the first equal item out of an `append` or `add_messages` list."""
    return {"__remove__": item}


def append(old: Any, new: Any) -> list[Any]:
    """A list extends by one level, `None` adds nothing, and any other value is one item."""
    items = list(old) if isinstance(old, list) else [] if old is None else [old]
    for item in new if isinstance(new, list) else [] if new is None else [new]:
        if not (isinstance(item, dict) and item.keys() == {"__remove__"}):
            items.append(item)
        elif item["__remove__"] in items:
            items.remove(item["__remove__"])
    return items


def merge(old: Any, new: Any) -> dict[Any, Any]:
    """Dicts merge by top-level key, and the new value wins."""
    if not isinstance(new, dict):
        raise TypeError(f"merge takes a dict, not {type(new).__name__}")
    return {**(old or {}), **new}


def add_messages(old: Any, new: Any) -> list[Any]:
    """Appends chat messages. One whose `id` is already there replaces that message.

    A string is a user's message, and a pair `(role, content)`. `Remove` takes a message or an id.
    """

    def id_of(message: Any) -> Any:
        return message.get("id") if isinstance(message, dict) else getattr(message, "id", None)

    messages = list(old or [])
    places: dict[Any, int] | None = None
    for message in new if isinstance(new, list) else [] if new is None else [new]:
        if isinstance(message, str):
            message = ("user", message)
        if isinstance(message, tuple):
            role, content = message
            message = {
                "role": {"human": "user", "ai": "assistant"}.get(role, role),
                "content": content,
            }
        if getattr(message, "type", None) == "remove":
            # LangChain's `RemoveMessage`.
            if message.id == "__remove_all__":
                messages, places = [], None
                continue
            message = {"__remove__": message.id}
        if isinstance(message, dict) and message.keys() == {"__remove__"}:
            gone = message["__remove__"]
            for place, kept in enumerate(messages):
                if kept == gone or (id_of(kept) is not None and id_of(kept) == gone):
                    del messages[place]
                    places = None
                    break
            continue
        place = len(messages)
        if id_of(message) is not None:
            if places is None:
                places = {id_of(kept): place for place, kept in enumerate(messages)}
            place = places.setdefault(id_of(message), place)
        messages[place : place + 1] = [message]
    return messages
