"""The official Python SDK as its documentation shows it. The benchmark gives our template the tool."""

import sys
from typing import Literal

from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel

server = MCPServer("peer", version="1.0.0", log_level="WARNING")


class Calculation(BaseModel):
    operation: str
    operands: list[int]
    result: int


@server.tool()
def calculator(operation: Literal["multiply"], operand1: int, operand2: int) -> Calculation:
    """Multiplies two numbers."""
    return Calculation(operation=operation, operands=[operand1, operand2], result=operand1 * operand2)


if __name__ == "__main__":
    if "--http" in sys.argv:
        server.run("streamable-http", port=3202, stateless_http=True)
    else:
        server.run()
