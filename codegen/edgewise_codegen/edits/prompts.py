"""Carry an edit over to the `node.yaml` files of a graph's prompt nodes."""

import ast
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from edgewise.nodes.faults import NodeFileError
from edgewise.nodes.location import NODE_FILE, is_node_name, node_files
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.candidates import MATCH_ROUTER, Candidates
from edgewise_codegen.edits.draft import Draft
from edgewise_codegen.edits.importers import unread_modules
from edgewise_codegen.edits.items import keyword_of
from edgewise_codegen.edits.key_reads import state_name
from edgewise_codegen.edits.key_uses import payloads, sharing_state
from edgewise_codegen.edits.kinds import AddPrompt, EditRefused, RenameNode
from edgewise_codegen.edits.lookup import code_of, every_graph, where
from edgewise_codegen.edits.mentions import respell
from edgewise_codegen.edits.step import Step
from edgewise_codegen.edits.tables import TableChange, change_table, table_of
from edgewise_codegen.model import Code, Prompt, Site


def add_prompt(draft: Draft, edit: AddPrompt) -> None:
    path = edit.path.resolve()
    if path.name != NODE_FILE or draft.texts.get(path, path.exists()):
        raise EditRefused(f"{path} cannot be added: it is not a new {NODE_FILE}.")
    nodes = (
        n for graph in every_graph(draft.module).values() for n in code_of(graph).nodes.values()
    )
    if any(node.prompt and node.prompt.name == path.parent.name for node in nodes):
        with draft.step(edit.graph) as step:
            step.node_files[path] = edit.text
    else:
        draft.add_file(path, edit.text)


def rename_key_in_prompts(step: Step, old: str, new: str) -> None:
    """Change the files that name the key, unless something with another state runs them too."""
    same = sharing_state(step)
    ours = [node.prompt for code in same for node in code.nodes.values() if node.prompt]
    for prompt in ours:
        if prompt.name is None:
            raise EditRefused(
                f"Only a run can tell which {NODE_FILE} {where(prompt.site)} means, and that may "
                f'use "{old}". Rename the key in the code.'
            )
    paths = dict.fromkeys(prompt.path for prompt in ours if prompt.path)
    changed = {path: text for path in paths if (text := _rekeyed(step, path, old, new))}
    for path, place in _other_users(step, same, ours, changed):
        if _rekeyed(step, path, old, new):
            raise EditRefused(
                f'{_shown(path)} uses "{old}", and {place} runs it too, perhaps with another '
                "state. Rename the key in the code, or give each its own prompt."
            )
    for code in same:
        for node, payload in payloads(code):
            sent_to = code.nodes[node].prompt
            if sent_to and sent_to.path in changed and not _has_evident_keys(payload):
                raise EditRefused(
                    f'The prompt of "{node}" takes its keys from the Send at {where(payload)}, '
                    "where they are not written out. Rename the key in the code."
                )
    step.node_files |= {path.resolve(): text for path, text in changed.items()}


def _rekeyed(step: Step, path: Path, old: str, new: str) -> str | None:
    """A file's text with the key renamed; None if it does not use the key."""
    # Validation needs libraries that a graph without prompt nodes should not wait for.
    from edgewise_codegen.edits.node_text import with_key_renamed

    try:
        text = step.files.node_text(path)
        named = old in text or old == path.parent.name
        return with_key_renamed(path, text, old, new) if named else None
    except NodeFileError as error:
        raise EditRefused(f'Correct this first, since it may use "{old}". {error}') from None


def _other_users(
    step: Step, same: list[Code], ours: list[Prompt], changed: Collection[Path]
) -> Iterator[tuple[Path, str]]:
    """The files that run on what may or may not be this state, each with the place that runs it."""
    known = {prompt.site.node for prompt in ours}
    for code in map(code_of, every_graph(step.draft.module).values()):
        for node in () if any(code is one for one in same) else code.nodes.values():
            if node.prompt and node.prompt.path:
                known.add(node.prompt.site.node)
                if node.prompt.path in changed:
                    yield node.prompt.path, where(node.call.site)
    for site, names in _calls(step, "prompt_node"):
        if site.node not in known:
            module = site.source.path
            paths = (step.files.find_node(module, name) for name in names or node_files(module))
            yield from ((path, where(site)) for path in paths if path)
    for path, module in _named_elsewhere(step, changed, "prompt_node"):
        yield path, module.name


def _calls(step: Step, maker: str) -> Iterator[tuple[Site, list[str] | None]]:
    """Each call of a maker in the files that were read, with its folders if those are evident."""
    for source in step.draft.module.sources.values():
        for statement in syntax.statements_with(source, maker):
            for call in syntax.compounds(statement):
                if isinstance(call, ast.Call) and syntax.last_name(call.func) == maker:
                    yield Site(source, call, statement, None), _folders(call, maker)


def _folders(call: ast.Call, maker: str) -> list[str] | None:
    match maker, call.args:
        case "prompt_node", [ast.Constant(str(name)), *_]:
            return [name]
        case "match_router", [_, ast.List(items) | ast.Tuple(items)]:
            names = [str(item.value) for item in items if isinstance(item, ast.Constant)]
            return names if len(names) == len(items) else None
    return None


def _named_elsewhere(
    step: Step, paths: Collection[Path], *makers: str
) -> Iterator[tuple[Path, Path]]:
    """Each of the files, with a module of the project that was not read and seems to name it."""
    for maker in makers if paths else ():
        for module, text in unread_modules(step, step.code.creation.site.source, maker):
            for path in paths:
                name = path.parent.name
                quoted = f'"{name}"' in text or f"'{name}'" in text
                if quoted and step.files.find_node(module, name) == path:
                    yield path, module


def _has_evident_keys(payload: Site) -> bool:
    """Whether a payload is the state, or a dict display of written keys and of the state."""
    state = payload.scope and state_name(payload.at(payload.scope))
    parts: list[ast.AST] = [payload.node]
    if isinstance(payload.node, ast.Dict):
        entries = zip(payload.node.keys, payload.node.values, strict=True)
        parts = [key or value for key, value in entries if not isinstance(key, ast.Constant)]
    return all(isinstance(part, ast.Name) and part.id == state for part in parts)


def move_prompt(draft: Draft, edit: RenameNode) -> None:
    """Let a folder that was named after its node follow it, or say why it stays."""
    old, new = edit.name, edit.new_name
    look = draft.look(edit.graph)
    prompt = look.node(new).prompt
    if not (prompt and prompt.path and prompt.name == old != new):
        return
    from edgewise_codegen.edits.node_text import with_name_changed

    target = prompt.path.parents[1] / new / NODE_FILE
    try:
        lists = [*_lists_that_can_follow(look, old, new)]
        name = _sole_spelling(look, prompt, prompt.path, [listed.call for listed in lists])
        _check_movable(look, prompt, prompt.path, new)
        text = look.files.node_text(prompt.path)
        with draft.step(edit.graph) as step:
            step.node_files = {target: with_name_changed(prompt.path, text, new), prompt.path: ""}
            respell(step, name, new)
            for listed in lists:
                change_table(step, listed.router, TableChange(relabel={old: new}))
        draft.moved[target] = prompt.path
    except (EditRefused, NodeFileError) as reason:
        draft.notices.append(f"Its prompt stays in {_shown(prompt.path)}. {reason}")


def _lists_that_can_follow(step: Step, old: str, new: str) -> Iterator[Candidates]:
    """With `choice`, callers name the candidates, so these have to stay."""
    for router in step.graph.topology.routers:
        listed, table = Candidates.of(step, router), table_of(router)
        if listed and old in listed.written and old != listed.fallback:
            is_dict = step.code.routers[router].form == "dict"
            if (
                is_dict
                and old in table
                and new not in table
                and not keyword_of(listed.call, "choice")
            ):
                yield listed


def _sole_spelling(step: Step, prompt: Prompt, path: Path, following: list[ast.Call]) -> Site:
    """The string by which the call names its folder, if no others but `following` can mean it."""
    old = path.parent.name
    name = next(iter(getattr(prompt.site.node, "args", ())), None)
    if not isinstance(name, ast.Constant):
        raise EditRefused(f"Its name is not written out at {where(prompt.site)}.")
    codes = map(code_of, every_graph(step.draft.module).values())
    if sum(bool(n.prompt and n.prompt.path == path) for c in codes for n in c.nodes.values()) > 1:
        raise EditRefused("Another node runs it too.")
    for site, names in (*_calls(step, "prompt_node"), *_calls(step, MATCH_ROUTER)):
        if site.node not in (prompt.site.node, *following) and (names is None or old in names):
            raise EditRefused(f"The code at {where(site)} may name it too.")
    for _, module in _named_elsewhere(step, [path], "prompt_node", MATCH_ROUTER):
        raise EditRefused(f"The code in {module.name} may name it too.")
    return prompt.site.at(name)


def _check_movable(step: Step, prompt: Prompt, path: Path, new: str) -> None:
    if not is_node_name(new) or new.endswith((" ", ".")) or len(os.fsencode(new)) > 255:
        raise EditRefused(f'"{new}" cannot name a folder.')
    target = path.parents[1] / new / NODE_FILE
    # Many disks do not tell upper case from lower.
    taken = new.casefold() == path.parent.name.casefold() or (
        target.parent.exists() and step.draft.texts.get(target) != ""
    )
    if taken or step.files.find_node(prompt.site.source.path, new):
        raise EditRefused(f'There is already a folder "{new}".')
    if path.resolve() != path:
        raise EditRefused("It is reached through a link.")
    if any(other != path for other in path.parent.glob("[!.]*")):
        raise EditRefused("Its folder holds other files.")


def _shown(path: Path) -> str:
    return "/".join(path.parts[-3:])
