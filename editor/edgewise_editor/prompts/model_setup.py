"""Store a project's model settings and try them. A key goes to `.env`, never to the settings."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import tomlkit
from dotenv import set_key

from edgewise.nodes.settings import (
    ENVIRONMENT,
    KEY_VARIABLE,
    OPENAI_URL,
    URL_VARIABLE,
    ModelSettings,
    ModelTable,
    read_env_file,
    read_table,
    resolve,
    users_variables,
)
from edgewise.project import ENV_FILE, ProjectError
from edgewise_codegen.files import read_bytes, write_atomically
from edgewise_editor.settings_file import editing_settings

TEST_SECONDS = 30


@dataclass(frozen=True, slots=True)
class ModelForm:
    """What the user can type. An empty `key` leaves the stored one as it is."""

    name: str
    url: str
    timeout: float
    key: str = field(default="", repr=False)


def stored_form(root: Path) -> ModelForm:
    table = read_table(root)
    return ModelForm(
        table.name, read_env_file(root).get(URL_VARIABLE, table.base_url), table.timeout
    )


def settings_with(root: Path, form: ModelForm) -> ModelSettings:
    """What a run would use once `form` is saved."""
    variables = {**read_env_file(root), **_variables(root, form)}
    return resolve(_table(root, form), variables, users_variables(root))


def describe(settings: ModelSettings, form: ModelForm) -> str:
    """Where calls go and with which key, so that neither is a surprise."""
    if not settings.name:
        return "No model is set for this project yet."
    source = "the key typed here" if settings.key == form.key else f"the key in {settings.key_from}"
    told = f"Calls go to {settings.name} at {settings.host}, "
    told += f"with {source}." if settings.key else "without a key."
    if settings.url_from == ENVIRONMENT:
        told += f" {URL_VARIABLE} in the environment sets that endpoint, and comes first."
    elif settings.withheld:
        told += f" Your {KEY_VARIABLE} is for another endpoint, so it is not sent there."
    return told


def save_form(root: Path, form: ModelForm) -> None:
    """Write only what changed, and keep the comments of both files."""
    if form == stored_form(root):
        return
    settings_with(root, form)
    if variables := _variables(root, form):
        _ignore_in_git(root)
        (root / ENV_FILE).touch(mode=0o600)
        for name, value in variables.items():
            set_key(root / ENV_FILE, name, value)
    old, new = read_table(root).model_dump(), _table(root, form).model_dump()
    if changed := {key: value for key, value in new.items() if value != old[key]}:
        _write_table(root, changed)


def try_connection(settings: ModelSettings) -> str:
    """Make one small call, which may take a while, and say how it went. Raises `ModelError`."""
    from edgewise.nodes.model import Chat

    limits = {"timeout": min(settings.table.timeout, TEST_SECONDS), "retries": 0}
    chat = Chat(replace(settings, table=settings.table.model_copy(update=limits)))
    started = time.perf_counter()
    chat.ask([{"role": "user", "content": "Answer with the word OK."}])
    return f"{settings.name} answered in {time.perf_counter() - started:.1f} s."


def _variables(root: Path, form: ModelForm) -> dict[str, str]:
    """The changes to `.env`. A key is stored with its endpoint, the only one that it goes to."""
    stored_url = read_env_file(root).get(URL_VARIABLE)
    url = form.url or users_variables(root).get(URL_VARIABLE) or OPENAI_URL
    if form.key:
        return {URL_VARIABLE: url, KEY_VARIABLE: form.key}
    return {URL_VARIABLE: url} if stored_url and stored_url != form.url else {}


def _table(root: Path, form: ModelForm) -> ModelTable:
    table = read_table(root)
    typed = {"name": form.name, "timeout": form.timeout}
    if "@" in form.url:
        raise ProjectError("Leave the password out of the endpoint, and type it as the key.")
    if not (form.key or URL_VARIABLE in read_env_file(root)):
        typed["base_url"] = form.url
    return table.model_copy(update=typed)


def _write_table(root: Path, changed: dict[str, object]) -> None:
    with editing_settings(root) as document:
        if isinstance(name := document.get("model"), str):
            del document["model"]
            changed = {"name": name} | changed
        table = document.setdefault("model", tomlkit.table())
        for key, value in changed.items():
            if value == ModelTable.model_fields[key].default:
                table.pop(key, None)
            else:
                table[key] = value


def _ignore_in_git(root: Path) -> None:
    path = root / ".gitignore"
    listed = read_bytes(path) or b""
    if not {ENV_FILE.encode(), f"/{ENV_FILE}".encode()} & set(listed.split()):
        gap = b"\n" if listed and not listed.endswith(b"\n") else b""
        write_atomically(path, listed + gap + ENV_FILE.encode() + b"\n")
