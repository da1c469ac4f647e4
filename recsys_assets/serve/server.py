"""Puts the routes, the guard and the snapshot together, and runs them on uvicorn."""

import ipaddress
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from socket import socket

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Route

from recsys_assets.errors import InputError
from recsys_assets.serve import routes
from recsys_assets.serve.guard import Guard, problem
from recsys_assets.serve.latest import Latest
from recsys_assets.serve.openapi import openapi
from recsys_assets.storage.folder import Folder

TOKEN_VARIABLE = "RECSYS_TOKEN"
LOCAL_HOSTS = ("127.0.0.1", "localhost", "[::1]")
MOST_CONNECTIONS = 1_000


def serve(
    folder: Folder, host: str, port: int, allowed_hosts: Sequence[str], say: Callable[[str], object]
) -> None:
    token, is_local = os.environ.get(TOKEN_VARIABLE, "").strip(), _is_loopback(host)
    # Another host name means that a proxy opens it to others.
    if not token and (not is_local or allowed_hosts):
        raise InputError(
            f"Others could then read your customers' data. Put a long random text in "
            f"{TOKEN_VARIABLE}, which they must send as `Authorization: Bearer ...`."
        )
    name = f"[{host}]" if ":" in host else host
    hosts = (
        {*LOCAL_HOSTS, name, *map(str.lower, allowed_hosts)} if is_local or allowed_hosts else ()
    )
    app = Starlette(
        routes=[
            *(Route(path, route) for path, (route, _) in routes.API.items()),
            *(Route(path, routes.page) for path in routes.PAGE_FILES),
            Route("/openapi.json", openapi),
        ],
        exception_handlers={404: lambda request, error: problem(404, "There is no such route.")},
    )
    app.state.latest = latest = Latest(folder)
    threading.Thread(target=latest.follow, daemon=True).start()
    config = uvicorn.Config(
        Guard(app, hosts, token),
        host=host,
        port=port,
        access_log=False,  # addresses hold user ids
        log_level="warning",
        server_header=False,
        proxy_headers=False,
        ws="none",
        limit_concurrency=MOST_CONNECTIONS,
    )

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket] | None = None) -> None:
            await super().startup(sockets)  # which exits if the port is taken
            say(f"Serving at http://{name}:{port}/ (Ctrl-C ends it).")

    with suppress(KeyboardInterrupt):
        Server(config).run()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
