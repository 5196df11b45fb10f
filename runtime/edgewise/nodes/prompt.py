"""A node whose work is the prompt in its `node.yaml`."""

from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextvars import copy_context
from pathlib import Path
from typing import Any

from edgewise.engine.context import note
from edgewise.nodes.answers import BadAnswer
from edgewise.nodes.chunks import chunk_prompts
from edgewise.nodes.faults import ModelError
from edgewise.nodes.location import calling_module, require_node
from edgewise.nodes.model import Chat, Message
from edgewise.nodes.settings import ModelSettings, model_settings
from edgewise.nodes.spec import NodeFile, load_node
from edgewise.nodes.template import state_values
from edgewise.project import project_root


class PromptNode:
    """A node function. It reads its file at each call, so an edit needs no restart."""

    role = "prompt"

    def __init__(self, path: Path) -> None:
        node = load_node(path)
        self.__name__ = node.spec.name
        self.writes = (node.output,)
        self._path = path
        self._root = project_root(path.parents[2])

    def __call__(self, state: Any) -> dict[str, Any]:
        node = load_node(self._path)
        prompts = chunk_prompts(node, state_values(state))
        try:
            return {
                node.output: _answer(node, prompts, model_settings(self._root, node.spec.model))
            }
        except ModelError as error:
            raise ModelError(f"{node.spec.name}: {error}") from None


def prompt_node(name: str, *, root: str | Path | None = None) -> PromptNode:
    """The node that `nodes/<name>/node.yaml` describes, in the caller's project or under `root`."""
    return PromptNode(require_node(Path(root) if root else calling_module(), name))


def _answer(node: NodeFile, prompts: list[list[Message]], settings: ModelSettings) -> Any:
    about = {"node": node.spec.name, "version": node.spec.version}
    schema = node.schema
    if not prompts:
        note("model", about | {"skipped": f'"{node.spec.input}" is blank, so no model was asked.'})
        return schema.empty() if schema else ""
    if len(prompts) == 1:
        chat = Chat(settings, about)
        return chat.ask_for(prompts[0], schema) if schema else chat.ask(prompts[0]).text

    def ask_for_part(index: int) -> Any:
        place = f"{index + 1} of {len(prompts)}"
        chat = Chat(settings, about | {"chunk": place}, live=False)
        try:
            if schema:
                return chat.ask_for(prompts[index], schema, part=True)
            return chat.ask(prompts[index]).text
        except ModelError as error:
            raise ModelError(f"{error} (chunk {place})") from None

    settings.require()
    pool = ThreadPoolExecutor(settings.table.concurrency, "edgewise-chunk")
    try:
        calls = [pool.submit(copy_context().run, ask_for_part, i) for i in range(len(prompts))]
        wait(calls, return_when=FIRST_EXCEPTION)
    finally:
        pool.shutdown(cancel_futures=True)
    parts = [call.result() for call in calls]
    try:
        return schema.merge(parts) if schema else "\n\n".join(parts)
    except BadAnswer as error:
        raise ModelError(f"The answer merged from {len(parts)} chunks {error}.") from None
