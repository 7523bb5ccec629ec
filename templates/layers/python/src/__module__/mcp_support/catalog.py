"""The SDK's decorators, with `scopes` and with threads that can be left behind."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from mcp.server import MethodHandler, MethodMiddleware, ServerRequestContext
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.resources.templates import ResourceTemplate
from mcp.shared._uri_encoding import encode_literal
from mcp.types import ListResourcesResult

from .calls import Kind
from .scopes import checked_scopes, granted, missing_scopes
from .settings import SettingError
from .threads import interruptible

F = TypeVar("F", bound=Callable[..., Any])


class Catalog(MCPServer[Any]):
    def __init__(self, **options: Any) -> None:
        # By kind and name. A resource's name is its URI, or the template of it.
        self.scopes: dict[tuple[Kind, str], tuple[str, ...]] = {}
        super().__init__(**options)
        if self._resource_providers:
            self.middleware.append(Discreet(self))

    def tool(self, *args: Any, scopes: Iterable[str] = (), **options: Any) -> Callable[[F], F]:
        return self._named("tool", super().tool(*args, **options), scopes, args, options)

    def prompt(self, *args: Any, scopes: Iterable[str] = (), **options: Any) -> Callable[[F], F]:
        return self._named("prompt", super().prompt(*args, **options), scopes, args, options)

    def resource(self, uri: str, *, scopes: Iterable[str] = (), **options: Any) -> Callable[[F], F]:
        return self._named("resource", super().resource(uri, **options), scopes, (uri,), {})

    def add_tool(
        self,
        fn: Callable[..., Any],
        name: str | None = None,
        title: str | None = None,
        description: str | None = None,
        *args: Any,
        **options: Any,
    ) -> None:
        name = name or fn.__name__
        if self._tool_manager.get_tool(name):
            raise SettingError(f"Two tools are named {name}. Rename the one in {fn.__module__}.")
        description = description or inspect.getdoc(fn)
        super().add_tool(interruptible(fn), name, title, description, *args, **options)

    def scopes_of(self, kind: Kind, name: str) -> list[str]:
        if kind != "resource":
            return list(self.scopes.get((kind, name), ()))
        resources = self._resource_manager
        # The SDK prefers the exact URI, then the first template, and last a URI's encoded form.
        if (kind, name) in self.scopes:
            return list(self.scopes[kind, name])
        first = [it.uri_template for it in resources.list_templates() if matches(it, name)]
        spelt = [uri for _, uri in self.scopes if encode_literal(uri) == name]
        sources = first + spelt if spelt else first[:1]
        return [scope for source in sources for scope in self.scopes.get((kind, source), ())]

    def scopes_for(self, method: str, params: Mapping[str, Any] | None) -> list[str]:
        """What a request needs. Completions and subscriptions tell of the thing that they name."""
        match method, params:
            case "tools/call", {"name": str(name)}:
                return self.scopes_of("tool", name)
            case ("prompts/get", {"name": str(name)}) | (
                "completion/complete",
                {"ref": {"type": "ref/prompt", "name": str(name)}},
            ):
                return self.scopes_of("prompt", name)
            case ("resources/read" | "resources/subscribe", {"uri": str(uri)}) | (
                "completion/complete",
                {"ref": {"uri": str(uri)}},
            ):
                return self.scopes_of("resource", uri)
            case "subscriptions/listen", {"notifications": {"resourceSubscriptions": list(uris)}}:
                return [scope for uri in uris for scope in self.scopes_of("resource", str(uri))]
        return []

    def _named(
        self,
        kind: Kind,
        register: Callable[[Any], object],
        scopes: Iterable[str],
        args: tuple[Any, ...],
        options: dict[str, Any],
    ) -> Callable[[F], F]:
        def decorator(function: F) -> F:
            name = (args[0] if args else options.get("name")) or function.__name__
            register(interruptible(function))
            # Where a name is used twice, either function may be the one that is served.
            earlier = self.scopes.get((kind, name), ())
            self.scopes[kind, name] = earlier + checked_scopes(scopes, f"{name}: scopes")
            return function

        return decorator


class Discreet(MethodMiddleware):
    """What a provider lists under a template is data, so it takes that template's scopes."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    async def on_list_resources(
        self,
        ctx: ServerRequestContext[Any],
        params: Any,
        call_next: MethodHandler[Any, ListResourcesResult],
    ) -> ListResourcesResult:
        page = await call_next(ctx, params)
        page.resources = [it for it in page.resources if self.may_show(it.uri)]
        return page

    def may_show(self, uri: str) -> bool:
        is_declared = ("resource", uri) in self.catalog.scopes
        return is_declared or not missing_scopes(
            self.catalog.scopes_of("resource", uri), granted.get()
        )


def matches(template: ResourceTemplate, uri: str) -> bool:
    return template.parsed_template.match(uri) is not None
