"""What every request passes before it reaches a route."""

import hmac
from collections.abc import Collection
from dataclasses import dataclass

from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

LONGEST_ADDRESS = 8_192  # bytes of the path and the query
WITHOUT_DATA = ("/", "/page.js", "/page.css", "/health", "/openapi.json")


@dataclass
class Guard:
    app: ASGIApp
    hosts: Collection[str]  # empty for any
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = dict(scope["headers"])
        host = headers.get(b"host", b"").decode("latin-1").lower()
        # A page of another site can reach a local port by pointing its own name at 127.0.0.1.
        if (
            self.hosts
            and (host if host.endswith("]") else host.rsplit(":", 1)[0]) not in self.hosts
        ):
            return problem(
                400, "This host name is not allowed. Start the server with --allow-host."
            )
        if len(scope["raw_path"]) + len(scope["query_string"]) > LONGEST_ADDRESS:
            return problem(414, f"An address may have {LONGEST_ADDRESS:,} bytes.")
        if self.token and scope["path"] not in WITHOUT_DATA:
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(given, self.token.encode()):
                return problem(
                    401,
                    "Send the token as `Authorization: Bearer ...`.",
                    {"WWW-Authenticate": "Bearer"},
                )
        return None


def problem(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": message}, status, headers)
