"""What a project adds to its runs: `.env`, and the graphs and settings of `langgraph.json`."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from edgewise.env_file import read_variables
from edgewise.project import (
    ENV_FILE,
    MANIFEST,
    PROJECT_VARIABLES,
    ProjectError,
    Target,
    parse_json,
    project_root,
    read_text,
)


@dataclass(frozen=True, slots=True)
class Manifest:
    """A `langgraph.json`. `env` is a file of variables, or the variables themselves."""

    folder: Path
    graphs: dict[str, Target] = field(default_factory=dict)
    dependencies: tuple[Path, ...] = ()
    env: Path | dict[str, str] | None = None


def read_manifest(path: Path) -> Manifest:
    data = parse_json(read_text(path), str(path))
    folder = path.absolute().parent
    try:
        graphs = {}
        for name, entry in data.get("graphs", {}).items():
            file, _, variable = (entry if isinstance(entry, str) else entry["path"]).rpartition(":")
            graphs[name] = Target(_module_file(folder, file), variable)
        local = [folder / name for name in data.get("dependencies", ()) if name.startswith(".")]
        env = data.get("env")
        env = folder / env if isinstance(env, str) else env and {k: str(v) for k, v in env.items()}
    except (AttributeError, KeyError, TypeError) as error:
        example = '{"graphs": {"agent": "./agent.py:graph"}, "env": ".env"}'
        raise ProjectError(f"{path} is not of the form {example}.") from error
    return Manifest(folder, graphs, tuple(local), env)


def nearest_manifest(module: Path) -> Manifest | None:
    """The manifest above a module, looking no higher than its project's root, if it has one."""
    root = project_root(module)
    folders = module.resolve().parents
    for folder in folders:
        if (folder / MANIFEST).is_file():
            return read_manifest(folder / MANIFEST)
        if folder == root:
            break
    return None


def resolve_target(target: Target) -> Target:
    """The module and variable that are meant, where `langgraph.json` has a say in that."""
    if target.path.name == MANIFEST:
        graphs = read_manifest(target.path).graphs
        if target.name in graphs:
            return graphs[target.name]
        if target.name is None and len(graphs) == 1:
            return next(iter(graphs.values()))
        choices = ", ".join(f"{target.path}:{name}" for name in graphs) or "it lists none"
        raise ProjectError(f"Name one of the graphs in {target.path}: {choices}.")
    path = target.path.resolve()
    if target.name is None and (manifest := nearest_manifest(path)):
        listed = [graph for graph in manifest.graphs.values() if graph.path == path]
        if len(listed) == 1:
            return listed[0]
    return Target(path, target.name)


def variable_files(root: Path, manifest: Manifest | None) -> list[Path]:
    named = [manifest.env] if manifest and isinstance(manifest.env, Path) else []
    return [root / ENV_FILE, *named]


def child_environment(root: Path, manifest: Manifest | None) -> dict[str, str]:
    """Our own variables, over those that the project's files give."""
    variables: dict[str, str] = {}
    for path in variable_files(root, manifest):
        variables |= read_variables(path)
    if manifest and isinstance(manifest.env, dict):
        variables |= manifest.env
    added = [name for name in variables if name not in os.environ]
    for name in added:
        try:
            os.fsencode(name + variables[name])
        except UnicodeEncodeError as error:
            raise ProjectError(
                f"The project's variable {name} has characters that this locale "
                f"({error.encoding}) lacks. Set PYTHONUTF8=1, or use a UTF-8 locale."
            ) from None
    return variables | dict(os.environ) | {PROJECT_VARIABLES: " ".join(added)}


def _module_file(folder: Path, name: str) -> Path:
    """A manifest names a module by its path or by its dotted name."""
    if name.endswith(".py"):
        return (folder / name).resolve()
    stem = name.replace(".", "/")
    places = [
        base / f"{stem}{end}"
        for base in (folder, folder / "src")
        for end in (".py", "/__init__.py")
    ]
    return next((place for place in places if place.is_file()), places[0]).resolve()
