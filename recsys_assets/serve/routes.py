"""The routes. Each one's docstring is its description in /openapi.json."""

import json
from importlib.resources import files
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from recsys_assets.deliver.exports.files import csv_bytes
from recsys_assets.deliver.lookups.lookup import Lookup
from recsys_assets.methods.customers.outlook import SEGMENTS
from recsys_assets.serve.guard import problem

MOST_IN_CART, LONGEST_SEARCH, CUSTOMERS_SHOWN = 100, 200, 50
HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
PAGE_HEADERS = HEADERS | {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
}
PAGE_FILES = {
    "/": ("page.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}

# A route that is not `async` runs on a thread, and so holds up no other while it works.


async def user(request: Request) -> Response:
    """`{known, recommendations, discoveries, basket, last_day}`. An unknown user gets the default
    list."""
    text = _lookup(request).users.answer(request.path_params["id"])
    return Response(text, headers=HEADERS, media_type="application/json")


async def item(request: Request) -> Response:
    """`{related, sales, demand, order, last_day}` and its name; 404 for an unknown item."""
    found = _lookup(request).item(request.path_params["id"])
    return _json(found) if found else problem(404, "There is no such item.")


def cart(request: Request) -> Response:
    """`{items, last_day}`: what to add to a cart. Give `item` once for each of up to 100."""
    if len(items := request.query_params.getlist("item")) > MOST_IN_CART:
        return problem(400, f"A cart may have {MOST_IN_CART} items.")
    lookup = _lookup(request)
    return _json({"items": lookup.cart(items), "last_day": lookup.about["last_day"]})


async def customer(request: Request) -> Response:
    """What /users gives, and `outlook`: their row of customers.csv, or null."""
    lookup, user_id = _lookup(request), request.path_params["id"]
    return _json(json.loads(lookup.users.answer(user_id)) | {"outlook": lookup.outlook(user_id)})


def customers(request: Request) -> Response:
    """`{count, customers}`: of the `segment`, or of all, the 50 who are expected to spend most."""
    if (segment := request.query_params.get("segment")) and segment not in SEGMENTS:
        return problem(400, f"The segments are: {', '.join(SEGMENTS)}.")
    parts = _lookup(request).customers(segment)
    if request.url.path.endswith(".csv"):
        lines = (csv_bytes(rows, header=n == 0).to_pybytes() for n, rows in enumerate(parts))
        return StreamingResponse(lines, headers=HEADERS, media_type="text/csv")
    order = [("expected_spend", "descending"), ("expected_orders", "descending")]
    count, best = 0, []
    for rows in parts:
        count += len(rows)
        best.append(rows.take(pc.sort_indices(rows, order)[:CUSTOMERS_SHOWN]))
    shown = pa.concat_tables(best).sort_by(order)[:CUSTOMERS_SHOWN].to_pylist() if best else []
    return _json({"count": count, "customers": shown})


def customers_file(request: Request) -> Response:
    """The rows of customers.csv, of the `segment` or of all."""
    return customers(request)


def search(request: Request) -> Response:
    """`{users, items}`: up to ten of each with `q` in their id or name."""
    if not 0 < len(text := request.query_params.get("q", "").strip()) <= LONGEST_SEARCH:
        return problem(400, f"Give `q`, with up to {LONGEST_SEARCH} characters.")
    return _json(_lookup(request).search(text))


async def health(request: Request) -> Response:
    """`{status}`. It needs no token."""
    return Response('{"status":"ok"}', headers=HEADERS, media_type="application/json")


def page(request: Request) -> Response:
    name, kind = PAGE_FILES[request.url.path]
    return Response(
        files(__package__).joinpath("static", name).read_bytes(), 200, PAGE_HEADERS, kind
    )


# Each with the parameters of its query.
API = {
    "/health": (health, ()),
    "/users/{id:path}": (user, ()),
    "/items/{id:path}": (item, ()),
    "/cart": (cart, ("item",)),
    "/customers/{id:path}": (customer, ()),
    "/customers": (customers, ("segment",)),
    "/customers.csv": (customers_file, ("segment",)),
    "/search": (search, ("q",)),
}


def _lookup(request: Request) -> Lookup:
    return request.app.state.latest.lookup


def _json(answer: Any) -> Response:
    return Response(json.dumps(answer, default=str), headers=HEADERS, media_type="application/json")
