"""Which model a project calls, where, and with whose key.

A key goes only to the endpoint that is set beside it, in the environment or in `.env`. So a
project that names an endpoint of its own never gets the key that the user keeps for another.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from edgewise.env_file import read_variables
from edgewise.errors import did_you_mean
from edgewise.nodes.faults import ModelError
from edgewise.project import (
    ENV_FILE,
    PROJECT_VARIABLES,
    SETTINGS_FILE,
    ProjectError,
    read_settings,
)

OPENAI_URL = "https://api.openai.com/v1"
URL_VARIABLE = "OPENAI_BASE_URL"
KEY_VARIABLE = "OPENAI_API_KEY"
MODEL_VARIABLE = "EDGEWISE_MODEL"
ENVIRONMENT = "the environment"


class ModelTable(BaseModel):
    """The `[model]` table of `edgewise.toml`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = ""
    base_url: str = ""
    timeout: float = Field(default=120, gt=0, le=86_400)
    retries: int = Field(default=2, ge=0, le=10)
    concurrency: int = Field(default=8, ge=1, le=64)


@dataclass(frozen=True, slots=True)
class ModelSettings:
    """What a call will use. Each `_from` says where that value was set; empty if it was not.

    `withheld` means that a key is set, but for another endpoint. `is_users_own` means that the
    user's environment, not the project, chose the endpoint.
    """

    name: str
    url: str
    url_from: str
    key: str = field(repr=False)
    key_from: str
    withheld: bool
    is_users_own: bool
    table: ModelTable

    @property
    def host(self) -> str:
        return _origin(self.url)[1]

    @property
    def key_advice(self) -> str:
        if self.withheld:
            return (
                f"Your {KEY_VARIABLE} is for another endpoint, so it is not sent to {self.host}, "
                f"which {self.url_from or 'the default'} names. To use a key there, set "
                f"{URL_VARIABLE} and {KEY_VARIABLE} together, in the environment or in {ENV_FILE}."
            )
        beside = f", with {URL_VARIABLE} beside it," if self.url_from else ""
        return f"Set {KEY_VARIABLE}{beside} in the environment or in the project's {ENV_FILE}."

    def require(self) -> None:
        """Say what to set, unless there is enough to make a call."""
        if not self.name:
            raise ModelError(
                f"No model is set. Set {MODEL_VARIABLE}, or name under [model] in {SETTINGS_FILE}, "
                f"or model in node.yaml. Also set {KEY_VARIABLE}, and {URL_VARIABLE} for an "
                "endpoint other than OpenAI. In the window, these are in Settings, under Model."
            )
        if not self.key and _origin(self.url) == _origin(OPENAI_URL):
            raise ModelError(
                f"No API key is set for {self.host}. {self.key_advice} "
                f"For another endpoint, such as a local server, set {URL_VARIABLE}."
            )


def model_settings(root: Path, name: str | None = None) -> ModelSettings:
    """The settings as they are now. `name` is a model that takes the place of the project's."""
    return resolve(read_table(root), _projects_variables(root), users_variables(root), name)


def resolve(
    table: ModelTable, file: Mapping[str, str], user: Mapping[str, str], name: str | None = None
) -> ModelSettings:
    """Combine `edgewise.toml`, the variables of `.env`, and those of the user's environment."""
    urls = (
        (user.get(URL_VARIABLE), ENVIRONMENT),
        (file.get(URL_VARIABLE), ENV_FILE),
        (table.base_url, SETTINGS_FILE),
    )
    url, url_from = next(((url, source) for url, source in urls if url), (OPENAI_URL, ""))
    _check_url(url, url_from)
    users_url = user.get(URL_VARIABLE) or OPENAI_URL
    keys = (
        (user.get(KEY_VARIABLE), ENVIRONMENT, users_url),
        (file.get(KEY_VARIABLE), ENV_FILE, file.get(URL_VARIABLE) or users_url),
    )
    fitting = ((key, source) for key, source, home in keys if key and _origin(home) == _origin(url))
    key, key_from = next(fitting, ("", ""))
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{KEY_VARIABLE} in {key_from} holds characters that no key has.")
    return ModelSettings(
        name=name or table.name or user.get(MODEL_VARIABLE) or file.get(MODEL_VARIABLE, ""),
        url=url,
        url_from=url_from,
        key=key,
        key_from=key_from,
        withheld=not key and any(key for key, _, _ in keys),
        is_users_own=_origin(url) == _origin(users_url),
        table=table,
    )


def read_table(root: Path) -> ModelTable:
    written = read_settings(root).get("model", {})
    try:
        return ModelTable.model_validate({"name": written} if isinstance(written, str) else written)
    except ValidationError as error:
        detail = error.errors()[0]
        key = "".join(map(str, detail["loc"]))
        if detail["type"] != "extra_forbidden":
            reason = f"{key} {detail['msg'].removeprefix('Input ')}."
        elif "key" in key:
            reason = f"cannot hold {key}. Set {KEY_VARIABLE} in the environment or in {ENV_FILE}."
        else:
            reason = f'has no setting "{key}".{did_you_mean(key, ModelTable.model_fields)}'
        raise ProjectError(f"{root / SETTINGS_FILE}: [model] {reason}") from None


def read_env_file(root: Path) -> Mapping[str, str]:
    return {name: value.strip() for name, value in read_variables(root / ENV_FILE).items() if value}


def users_variables(root: Path) -> dict[str, str]:
    """The model's variables in the environment, without those that came from the project."""
    added = os.environ.get(PROJECT_VARIABLES, "").split()
    return {name: value for name, value in _beyond_env_file(root).items() if name not in added}


def _projects_variables(root: Path) -> dict[str, str]:
    """Those of `.env`, and over them those that a run took from `langgraph.json`."""
    added = os.environ.get(PROJECT_VARIABLES, "").split()
    others = {name: value for name, value in _beyond_env_file(root).items() if name in added}
    no_key = {KEY_VARIABLE: ""} if URL_VARIABLE in others else {}
    return {**read_env_file(root), **no_key, **others}


def _beyond_env_file(root: Path) -> dict[str, str]:
    file = read_env_file(root)
    names = (URL_VARIABLE, KEY_VARIABLE, MODEL_VARIABLE)
    values = {name: os.environ.get(name, "").strip() for name in names}
    return {name: value for name, value in values.items() if value and value != file.get(name)}


def _origin(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url)
        parts.port  # noqa: B018 - Raises if it is no port.
    except ValueError:
        return "", ""
    return parts.scheme, parts.netloc.rpartition("@")[2].lower()


def _check_url(url: str, source: str) -> None:
    scheme, host = _origin(url)
    if scheme not in ("http", "https") or not host or not url.isprintable():
        raise ModelError(
            f"The model's endpoint in {source} is not a web address. "
            "Write it like http://localhost:8080/v1."
        )
