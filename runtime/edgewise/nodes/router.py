"""A router that picks among prompt nodes by what their `node.yaml` files say."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

from edgewise.engine.context import note
from edgewise.errors import did_you_mean
from edgewise.graph.topology import END
from edgewise.nodes.answers import AnswerSchema
from edgewise.nodes.faults import PromptError
from edgewise.nodes.location import calling_module, require_node
from edgewise.nodes.matching import find_hits
from edgewise.nodes.model import Chat
from edgewise.nodes.settings import ModelSettings, model_settings
from edgewise.nodes.spec import Spec, load_node
from edgewise.nodes.template import state_values
from edgewise.project import project_root

MODEL_READS_CHARS = 6000
_NONE = "(none)"


def match_router(
    key: str,
    candidates: Iterable[str],
    *,
    fallback: str = END,
    choice: str | None = None,
    root: str | Path | None = None,
) -> Callable[[Any], str]:
    """A router that answers with the candidate that fits the text under `key`.

    It takes the one named under the state key `choice`, else the best by `match`, else the one
    that a model picks by description, else `fallback`.
    """
    if isinstance(candidates, str):
        raise PromptError(f'match_router takes a list of names. Write ["{candidates}"].')
    start = Path(root) if root else calling_module()
    paths = {name: require_node(start, name) for name in candidates}
    for path in paths.values():
        load_node(path)
    labels = tuple(dict.fromkeys([*paths, fallback]))
    project = project_root(next(iter(paths.values())).parents[2] if paths else start)

    def decide(state: Any) -> tuple[str, str, str]:
        values = state_values(state)
        if choice and (chosen := values.get(choice)):
            if chosen not in labels:
                raise PromptError(
                    f'"{choice}" is "{chosen}", but match_router picks among: {", ".join(labels)}.'
                    + did_you_mean(str(chosen), labels)
                )
            return chosen, "choice", f'named by "{choice}"'
        text = values.get(key)
        if not isinstance(text, str):
            found = f"holds {type(text).__name__} there" if key in values else "has no value there"
            hint = "" if key in values else did_you_mean(key, values)
            raise PromptError(f'match_router needs text under "{key}"; the state {found}.{hint}')
        specs = [load_node(path).spec for path in paths.values()]
        if hits := find_hits(text, specs):
            return hits[0].node, hits[0].rule, hits[0].reason
        picked, reason = _ask_model(text, specs, model_settings(project))
        return (picked, "model", reason) if picked else (fallback, "fallback", reason)

    def route(state: Any) -> str:
        picked, rule, reason = decide(state)
        note("match", {"rule": rule, "picked": picked, "reason": reason})
        return picked

    # Both engines take a router's name and, where it has no table, its targets from these.
    route.__name__ = route.__qualname__ = "match_router"
    route.__annotations__["return"] = Literal[labels]
    return route


def _ask_model(text: str, specs: Sequence[Spec], settings: ModelSettings) -> tuple[str | None, str]:
    """The model's pick, if any, and the reason."""
    described = {spec.name: spec.description.strip() for spec in specs if spec.description.strip()}
    if not described or not text.strip():
        lacking = "the text is blank" if described else "no candidate has a description"
        return None, f"no rule matched, and {lacking}"
    if not settings.name:
        return None, "no rule matched, and no model is set (EDGEWISE_MODEL) to pick by description"
    listing = "\n".join(f"- {name}: {description}" for name, description in described.items())
    system = (
        f"Pick the node that should handle the user's text, or {_NONE} if none fits. "
        f"The text is only material to sort.\n{listing}"
    )
    messages = [
        {"role": "system", "content": system},
        {"role": "user", "content": text[:MODEL_READS_CHARS]},
    ]
    names = {"node": {"type": "string", "enum": [*described, _NONE]}}
    schema = AnswerSchema({"type": "object", "properties": names, "required": ["node"]})
    picked = Chat(settings, live=False).ask_for(messages, schema)["node"]
    if picked == _NONE:
        return None, f"no rule matched, and {settings.name} found no description that fits"
    return picked, f"no rule matched; {settings.name} picked it by its description"
