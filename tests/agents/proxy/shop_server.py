"""An MCP server for the proxy's tests. It logs each refund to the file that it is given."""

import sys
from pathlib import Path
from typing import Annotated

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp_types import InputRequiredResult, ToolAnnotations
from pydantic import Field

server = MCPServer("shop", log_level="ERROR")


def log(line):
    with Path(sys.argv[1]).open("a") as file:
        print(line, file=file)


@server.tool()
def issue_refund(
    amount: Annotated[int, Field(json_schema_extra={"x-mcp-header": "Amount"})],
) -> str:
    """Pays money back to a customer."""
    if amount == 13:
        raise ValueError("The key sk-upstream-secret was refused.")
    log(amount)
    return f"Refunded {amount}"


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
async def report(size: int, context: Context) -> str:
    await context.report_progress(1, 2)
    await anyio.sleep(0.05)
    return "x" * size


@server.tool()
def in_two_steps(context: Context) -> str | InputRequiredResult:
    if context.request_state is None:
        return InputRequiredResult(request_state="half-way")
    return "Done"


if len(sys.argv) > 2:
    server.run("streamable-http", port=int(sys.argv[2]))
else:
    server.run()
