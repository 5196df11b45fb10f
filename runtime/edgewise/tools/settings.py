"""The `[tools]`, `[registry]` and `[find]` tables of `edgewise.toml`."""

import os
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from edgewise.env_file import read_variables
from edgewise.errors import did_you_mean
from edgewise.project import ENV_FILE, SETTINGS_FILE, ProjectError, read_settings


def web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("is not a web address. Write it like http://localhost:8000/mcp")
    if parts.password:
        raise ValueError("holds a password. Put that in a variable, and give the variable's name")
    return url


Url = Annotated[str, AfterValidator(web_address)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]
Seconds = Annotated[float, Field(gt=0, le=86_400)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ServerTable(_Table):
    """With neither `urls` nor `command`, it is a service in the registry, by default so named."""

    urls: tuple[Url, ...] = ()
    command: tuple[str, ...] = ()
    service: str = ""
    token_env: Variable | None = None
    env: tuple[Variable, ...] = ()
    timeout: Seconds = 60

    @model_validator(mode="after")
    def _has_one_home(self) -> Self:
        if sum(map(bool, (self.urls, self.command, self.service))) > 1:
            raise ValueError("takes only one of urls, command and service")
        return self


class RegistryTable(_Table):
    """`token_env` is for the servers that are found here and have no table of their own."""

    kind: Literal["etcd", "nacos"]
    url: Url
    namespace: str = "public"
    group: str = "DEFAULT_GROUP"
    username: str = ""
    password_env: Variable | None = None
    token_env: Variable | None = None
    refresh: Seconds = 2
    heartbeat: Seconds = 5


class FindTable(_Table):
    """`embeddings` is true for the default model, or a model's name."""

    embeddings: bool | str = False


class ToolSettings(BaseModel):
    tools: dict[str, ServerTable] = {}
    registry: RegistryTable | None = None
    find: FindTable = FindTable()


def read_tool_settings(root: Path) -> ToolSettings:
    try:
        settings = ToolSettings.model_validate(read_settings(root))
    except ValidationError as error:
        raise ProjectError(f"{root / SETTINGS_FILE}: {explain(error)}") from None
    for name, server in settings.tools.items():
        if not (server.urls or server.command or settings.registry):
            raise ProjectError(
                f"{root / SETTINGS_FILE}: [tools.{name}] needs urls or a command, or else a"
                " [registry] to be found in."
            )
    return settings


def explain(error: ValidationError) -> str:
    """The first fault, without the value, which might be a secret."""
    detail = error.errors()[0]
    place = ".".join(str(part) for part in detail["loc"] if not isinstance(part, int))
    if detail["type"] == "extra_forbidden":
        tables: dict[object, type[_Table]] = {"registry": RegistryTable, "find": FindTable}
        known = tables.get(detail["loc"][0], ServerTable).model_fields
        return f"{place} is not a setting.{did_you_mean(str(detail['loc'][-1]), known)}"
    reasons = {
        "missing": "is missing",
        "tuple_type": 'must be a list, as in ["a", "b"]',
        "string_pattern_mismatch": "must be the name of a variable, not its value",
    }
    reason = reasons.get(detail["type"], detail["msg"])
    return f"{place} {reason.removeprefix('Value error, ').removeprefix('Input ')}."


def variable(root: Path, name: str) -> str:
    """The value of a variable that the settings name."""
    value = os.environ.get(name, "").strip() or read_variables(root / ENV_FILE).get(name)
    if not value:
        raise ProjectError(
            f"{SETTINGS_FILE} names {name}, which is not set. Set it in the environment or in"
            f" {root / ENV_FILE}."
        )
    return value
