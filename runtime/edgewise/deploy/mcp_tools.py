"""A graph's two MCP tools: one starts a run, the other resumes it."""

import asyncio
import json
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server

from edgewise.deploy.service import Service, outcome_of
from edgewise.errors import GraphError
from edgewise.host.protocol import Resume, Start
from edgewise.tools.instance import ToolSpec

RESUME_SCHEMA = {
    "type": "object",
    "properties": {
        "run": {"type": "string", "description": "The id that the paused call gave."},
        "answer": {"description": "The answer to its question."},
        "answers": {"type": "object", "description": "By id, if it has several questions."},
    },
    "required": ["run"],
}


def tool_specs(service: Service) -> tuple[ToolSpec, ToolSpec]:
    resuming = f"Resume a paused or failed run of {service.name}."
    return (
        ToolSpec(
            service.name, service.description, {"type": "object"} | service.graph.input_schema
        ),
        ToolSpec(f"resume_{service.name}", resuming, RESUME_SCHEMA),
    )


def mcp_server(service: Service) -> Server[Any]:
    specs = starting, resuming = tool_specs(service)

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=s.name, description=s.description, input_schema=dict(s.input_schema)
                )
                for s in specs
            ]
        )

    async def request_for(tool: str, given: dict[str, Any]) -> Start | Resume:
        if tool == starting.name:
            return Start(given)
        if tool != resuming.name:
            raise GraphError(f"There is no tool {tool}.")
        if not isinstance(given.get("answers") or {}, dict):
            raise GraphError("answers must be an object.")
        return await asyncio.to_thread(service.resumption, str(given.get("run")), given)

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            finished = await service.finish(await request_for(params.name, params.arguments or {}))
        except GraphError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        # The protocol cannot carry half of a surrogate pair.
        text = (
            json.dumps(outcome_of(finished), ensure_ascii=False).encode(errors="replace").decode()
        )
        outcome, failed = json.loads(text), finished.status not in ("done", "paused")
        if failed:
            text = f"{outcome['error'] or 'The run was stopped.'} (run {outcome['run']})"
        return types.CallToolResult(
            content=[types.TextContent(text=text)], structured_content=outcome, is_error=failed
        )

    return Server(service.name, on_list_tools=list_tools, on_call_tool=call_tool)
