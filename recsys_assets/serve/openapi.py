"""/openapi.json, from the table of routes."""

from inspect import getdoc
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from recsys_assets import __version__
from recsys_assets.serve.guard import WITHOUT_DATA
from recsys_assets.serve.routes import API

TEXT = {"type": "string"}


def openapi(request: Request) -> Response:
    return JSONResponse(
        {
            "openapi": "3.1.0",
            "info": {"title": "recsys-assets", "version": __version__},
            "paths": {path.replace(":path", ""): {"get": _operation(path)} for path in API},
            "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        }
    )


def _operation(path: str) -> dict[str, Any]:
    route, names = API[path]
    many = {"type": "array", "items": TEXT}
    parameters: list[dict[str, Any]] = [
        {"name": name, "in": "query", "schema": many if name == "item" else TEXT} for name in names
    ]
    if "{id" in path:
        parameters.append({"name": "id", "in": "path", "required": True, "schema": TEXT})
    return {
        "operationId": route.__name__,
        "parameters": parameters,
        "responses": {"200": {"description": getdoc(route)}},
        "security": [] if path in WITHOUT_DATA else [{"token": []}, {}],
    }
