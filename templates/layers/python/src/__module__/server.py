"""The server that tools, resources and prompts attach themselves to."""

from .mcp_support import Server

# It takes the options of the SDK's MCPServer, such as lifespan, extensions and icons.
server = Server()
