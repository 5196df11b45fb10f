"""The web application of a served graph: its HTTP API, its OpenAPI page and its MCP endpoint."""

import asyncio
import json
from collections.abc import AsyncIterator, Collection
from typing import Annotated, Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, StreamingResponse
from fastapi_offline import FastAPIOffline
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from mcp.server.transport_security import RequestBodyLimitMiddleware
from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema
from starlette.routing import Route
from starlette.types import ASGIApp

from edgewise.deploy.guard import Guard
from edgewise.deploy.mcp_tools import mcp_server
from edgewise.deploy.service import Json, Service, UnknownRun, outcome_of
from edgewise.errors import GraphError, ResumeError
from edgewise.graph.topology import START
from edgewise.host.protocol import Finished, Resume, Start

MCP_PATH = "/mcp"
_CALLERS_FAULTS = {"Busy": 409, "ResumeError": 409, "InvalidUpdateError": 422}


class AsciiResponse(JSONResponse):
    """Can carry any string, also half of a surrogate pair."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, separators=(",", ":")).encode()


class Outcome(BaseModel):
    run: str | None
    status: str = Field(description="done, paused, failed or stopped")
    state: Any
    questions: list[Json]
    error: str | None


class Resumption(BaseModel):
    model_config = ConfigDict(extra="forbid")

    run: str = Field(min_length=1)
    answer: Any = Field(default=None, description="The answer to the one open question.")
    answers: Json = Field(default={}, description="Answers by question id.")


def web_app(service: Service, hosts: Collection[str], token: str | None, max_bytes: int) -> ASGIApp:
    sessions = StreamableHTTPSessionManager(
        mcp_server(service), json_response=True, stateless=True, max_request_body_size=max_bytes
    )
    app = FastAPIOffline(
        title=service.name,
        summary=service.description,
        redoc_url=None,
        default_response_class=AsciiResponse,
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=lambda _: sessions.run(),
    )
    app.router.routes.append(Route(MCP_PATH, StreamableHTTPASGIApp(sessions)))

    class Beginning(BaseModel):
        model_config = ConfigDict(extra="forbid")

        input: Annotated[Json, WithJsonSchema(service.graph.input_schema)]
        thread: str | None = Field(
            default=None, min_length=1, description="Go on from this thread's state."
        )
        context: Json | None = None

        def request(self) -> Start:
            return Start(self.input, self.thread, self.context)

    async def resumption(body: Resumption) -> Resume:
        given = body.model_dump(exclude_unset=True)
        return await asyncio.to_thread(service.resumption, body.run, given)

    async def answer(request: Start | Resume) -> JSONResponse:
        finished = await service.finish(request)
        return AsciiResponse(outcome_of(finished), _status(finished))

    def events(request: Start | Resume) -> StreamingResponse:
        async def lines() -> AsyncIterator[str]:
            async for name, data in service.stream(request):
                yield f"event: {name}\ndata: {json.dumps(data)}\n\n"

        return StreamingResponse(lines(), media_type="text/event-stream")

    @app.post("/run", response_model=Outcome)
    async def run(body: Beginning) -> JSONResponse:
        """Run the graph until it ends or asks a question."""
        return await answer(body.request())

    @app.post("/stream")
    async def stream(body: Beginning) -> StreamingResponse:
        """Run the graph, with server-sent events: `started`, each `edge`, and the `outcome`."""
        return events(body.request())

    @app.post("/resume", response_model=Outcome)
    async def resume(body: Resumption) -> JSONResponse:
        """Go on after a question or a failure."""
        return await answer(await resumption(body))

    @app.post("/resume/stream")
    async def resume_stream(body: Resumption) -> StreamingResponse:
        """Go on, with server-sent events."""
        return events(await resumption(body))

    @app.get("/runs/{run}")
    def report(run: str) -> Json:
        """A run's status, open questions and edges."""
        return service.report(run)

    @app.get("/", include_in_schema=False)
    def home() -> RedirectResponse:
        return RedirectResponse("/docs")

    @app.exception_handler(GraphError)
    def refuse(request: Request, error: GraphError) -> JSONResponse:
        status = {UnknownRun: 404, ResumeError: 409}.get(type(error), 500)
        return AsciiResponse({"detail": str(error)}, status)

    app.add_exception_handler(RequestValidationError, _refuse_body)  # type: ignore[arg-type]

    return Guard(RequestBodyLimitMiddleware(app, max_bytes), hosts, token)


def _status(finished: Finished) -> int:
    failure = finished.failure
    if failure and failure.node in (None, START) and not failure.path:
        return _CALLERS_FAULTS.get(failure.kind or "", 500)
    return 200 if finished.status in ("done", "paused") else 500


def _refuse_body(request: Request, error: RequestValidationError) -> JSONResponse:
    """Without the values, which might be secrets."""
    if "json" not in request.headers.get("content-type", ""):
        return AsciiResponse({"detail": "Send the body as Content-Type: application/json."}, 415)
    faults = [{key: fault[key] for key in ("loc", "msg", "type")} for fault in error.errors()]
    return AsciiResponse({"detail": faults}, 422)
