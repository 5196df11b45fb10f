"""A list that holds the same large item many times is stored with each item once."""

import marshal
import re
from collections.abc import Callable
from typing import Any

from edgewise.trace.shadow import TAG

SHORTEST_FOLDED = 8192
_HEAD = re.compile(r'\{"\$":"repeats","size":(\d+),"v":')


def folded(items: list[Any], dump: Callable[[Any], str]) -> str:
    """The text of a list of shadows."""
    ids = [*map(id, items)]
    texts = {key: dump(item) for key, item in dict(zip(ids, items, strict=True)).items()}
    size = sum(map(len, map(texts.__getitem__, ids)))
    if size < SHORTEST_FOLDED or size < 2 * sum(map(len, texts.values())):
        return f"[{','.join(map(texts.__getitem__, ids))}]"
    places = {key: str(place) for place, key in enumerate(texts)}
    order = ",".join(map(places.__getitem__, ids))
    return f'{{"$":"repeats","size":{size},"v":[{",".join(texts.values())}],"at":[{order}]}}'


def outline(text: str, length: int) -> tuple[str, int]:
    """How a stored text starts, and about how long it is once unfolded."""
    if head := _HEAD.match(text):
        return text[head.end() : head.end() + length], int(head[1])
    return text[:length], len(text)


def unfolded(data: Any) -> Any:
    """Parsed text with a copy of its own in each place of a folded list."""
    if type(data) is not dict or data.get(TAG) != "repeats":
        return data
    items = [marshal.dumps(item) for item in data["v"]]
    return [marshal.loads(items[place]) for place in data["at"]]
