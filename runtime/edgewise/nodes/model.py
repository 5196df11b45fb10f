"""Call an OpenAI-compatible endpoint, and put each call in the trace."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import openai

from edgewise.engine.context import note
from edgewise.nodes.answers import AnswerSchema, BadAnswer
from edgewise.nodes.faults import ModelError
from edgewise.nodes.settings import URL_VARIABLE, ModelSettings
from edgewise.nodes.template import to_json
from edgewise.project import SETTINGS_FILE

REPAIRS = 2

Message = dict[str, Any]


@dataclass(slots=True)
class ToolCall:
    id: str = ""
    name: str = ""
    arguments: str = ""


@dataclass(slots=True)
class Reply:
    """One streamed answer. The counts stay None where the endpoint reports no usage."""

    text: str = ""
    refusal: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    finish: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    def message(self) -> Message:
        """The reply as a turn of the conversation."""
        calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in self.calls
        ]
        return {"role": "assistant", "content": self.text} | (
            {"tool_calls": calls} if calls else {}
        )


@dataclass(frozen=True, slots=True)
class Chat:
    """Calls to one model. `about` goes into the trace with each; `live` sends tokens there too."""

    settings: ModelSettings
    about: Mapping[str, Any] = field(default_factory=dict)
    live: bool = True

    def ask(self, messages: Sequence[Message], *, since: int = 0, **options: Any) -> Reply:
        """A whole answer, or a `ModelError`. The trace already has the messages before `since`."""
        self.settings.require()
        reply = Reply()
        try:
            self._stream(reply, {"messages": list(messages), **options})
        except openai.OpenAIError as error:
            # Not chained: the endpoint's own message may repeat the key.
            raise ModelError(_cause(error, self.settings)) from None
        except UnicodeEncodeError as error:
            broken = error.object[error.start]
            raise ModelError(f"The prompt holds {broken!a}, which is half a character.") from None
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise ModelError(_not_an_endpoint(self.settings)) from None
        finally:
            self._note(messages[since:], reply)
        _require_whole(reply, self.settings)
        return reply

    def ask_for(self, messages: Sequence[Message], schema: AnswerSchema, part: bool = False) -> Any:
        """A value that meets `schema`. A wrong answer is sent back with its fault, a few times."""
        wanted = schema.request(part=part)
        form = {"type": "json_schema", "json_schema": {"name": "answer", "schema": wanted}}
        turns, since = list(messages), 0
        for _ in range(REPAIRS + 1):
            reply = self.ask(turns, since=since, response_format=form)
            try:
                return schema.parse(reply.text, part=part)
            except BadAnswer as error:
                fault = str(error)
            request = f"Your answer {fault}. {_schema_request(wanted)}"
            turns = [*messages, reply.message(), {"role": "user", "content": request}]
            since = len(turns) - 1
        raise ModelError(f"After {REPAIRS + 1} tries, the answer of {self.settings.name} {fault}.")

    def _stream(self, reply: Reply, request: dict[str, Any]) -> None:
        pieces: list[str] = []
        calls: dict[object, ToolCall] = {}
        try:
            with _open(
                self.settings, request | {"stream_options": {"include_usage": True}}
            ) as stream:
                if "event-stream" not in stream.response.headers.get(
                    "content-type", "event-stream"
                ):
                    raise ModelError(_not_an_endpoint(self.settings))
                for chunk in stream:
                    if text := _take(chunk, reply, calls):
                        pieces.append(text)
                        if self.live:
                            note("token", text)
        finally:
            reply.text, reply.calls = "".join(pieces), list(calls.values())

    def _note(self, messages: Sequence[Message], reply: Reply) -> None:
        fields = {**self.about, "model": self.settings.name, "prompt": list(messages)}
        fields["answer"] = reply.text
        if reply.calls:
            fields["calls"] = [f"{call.name}({call.arguments})" for call in reply.calls]
        if reply.input_tokens is not None:
            fields["tokens"] = reply.input_tokens + (reply.output_tokens or 0)
            fields |= {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
        note("model", fields)


def _take(chunk: Any, reply: Reply, calls: dict[object, ToolCall]) -> str | None:
    """Add a chunk of the stream to the reply, and return its text."""
    if chunk.usage:
        reply.input_tokens = chunk.usage.prompt_tokens
        reply.output_tokens = chunk.usage.completion_tokens
    if not chunk.choices:
        return None
    reply.finish = chunk.choices[0].finish_reason or reply.finish
    delta = chunk.choices[0].delta
    if delta is None:
        return None
    reply.refusal += delta.refusal or ""
    for piece in delta.tool_calls or ():
        call = calls.setdefault(piece.id if piece.index is None else piece.index, ToolCall())
        call.id = piece.id or call.id
        if piece.function:
            call.name = piece.function.name or call.name
            call.arguments += piece.function.arguments or ""
    text: str | None = delta.content
    return text


def _open(settings: ModelSettings, request: dict[str, Any]) -> Any:
    """Start the stream. An option that the endpoint says it lacks is done without."""
    client = _client(settings.url, settings.key, settings.table.timeout, settings.table.retries)
    try:
        return client.chat.completions.create(
            model=settings.name, stream=True, extra_headers=_withheld_headers(settings), **request
        )
    except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
        said = error.message
        if "stream_options" in request and "stream_options" in said:
            del request["stream_options"]
        elif "response_format" in request and ("response_format" in said or "json_schema" in said):
            schema = request.pop("response_format")["json_schema"]["schema"]
            *earlier, last = request["messages"]
            content = f"{last['content']}\n\n{_schema_request(schema)}"
            request["messages"] = [*earlier, last | {"content": content}]
        else:
            raise
    return _open(settings, request)


@lru_cache(maxsize=16)
def _client(url: str, key: str, timeout: float, retries: int) -> openai.OpenAI:
    # Given no key, the client would take the environment's.
    return openai.OpenAI(base_url=url, api_key=key or "none", timeout=timeout, max_retries=retries)


def _withheld_headers(settings: ModelSettings) -> dict[str, Any]:
    """The client adds headers from the environment; like the key, they are for the user's host."""
    if settings.is_users_own:
        return {}
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    names = [line.partition(":")[0].strip() for line in custom if ":" in line]
    headers: dict[str, Any] = dict.fromkeys(
        [*names, "OpenAI-Organization", "OpenAI-Project"], openai.Omit()
    )
    headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
    return headers | {"Authorization": f"Bearer {settings.key or 'none'}"}


def _schema_request(schema: Mapping[str, Any]) -> str:
    return f"Answer with only JSON that meets this JSON Schema: {to_json(schema)}"


def _require_whole(reply: Reply, settings: ModelSettings) -> None:
    if reply.refusal:
        raise ModelError(f"{settings.name} refused to answer: {reply.refusal}")
    match reply.finish:
        case "length":
            raise ModelError(
                f"The answer was cut off: {settings.name} reached its token limit. "
                "Ask for less, or send less text at once (chunking.max_chars in node.yaml)."
            )
        case "content_filter":
            raise ModelError(f"The answer was cut off by the content filter of {settings.host}.")
        case None:
            raise ModelError(f"The answer was cut off: {settings.host} ended the stream early.")


def _not_an_endpoint(settings: ModelSettings) -> str:
    return (
        f"{settings.host} did not answer with an OpenAI-compatible stream. "
        f"Check {_url_setting(settings)}: it usually ends in /v1."
    )


def _url_setting(settings: ModelSettings) -> str:
    if settings.url_from == SETTINGS_FILE:
        return f"base_url under [model] in {SETTINGS_FILE}"
    return f"{URL_VARIABLE} in {settings.url_from}" if settings.url_from else URL_VARIABLE


def _cause(error: openai.OpenAIError, settings: ModelSettings) -> str:
    host, table = settings.host, settings.table
    body = getattr(error, "body", None)
    said = str(body.get("message", body) if isinstance(body, dict) else body or error)
    said = (said.replace(settings.key, "«key»") if len(settings.key) > 7 else said)[:400]
    match error:
        case openai.APITimeoutError():
            return (
                f"The call timed out: {host} sent nothing for {table.timeout:g} s. "
                f"To wait longer, set timeout under [model] in {SETTINGS_FILE}."
            )
        case openai.APIConnectionError():
            return (
                f"The connection to {host} failed ({error.__cause__ or said}). "
                f"Check that the server is running, and check {_url_setting(settings)}."
            )
        case openai.RateLimitError():
            return (
                f"The rate limit or quota of {host} was reached, and {table.retries} retries did "
                f"not help. Wait, or lower concurrency under [model] in {SETTINGS_FILE}. "
                f"It said: {said}"
            )
        case openai.AuthenticationError() | openai.PermissionDeniedError() if not settings.key:
            return f"{host} wants an API key, and none was sent. {settings.key_advice}"
        case openai.AuthenticationError():
            return f"{host} refused the API key from {settings.key_from}. It said: {said}"
        case openai.NotFoundError():
            return (
                f'{host} has no model "{settings.name}", or {_url_setting(settings)} is wrong '
                f"(it usually ends in /v1). It said: {said}"
            )
        case openai.APIStatusError():
            return f"{host} answered with HTTP {error.status_code}: {said}"
    return f"{host} reported an error: {said}"
