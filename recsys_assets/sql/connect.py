"""Opens the database whose URL is in an environment variable, and never shows its password."""

import os
import re
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, unquote

import pyarrow as pa

from recsys_assets.errors import InputError, require_extra
from recsys_assets.sql.database import Database
from recsys_assets.sql.postgres import Postgres
from recsys_assets.sql.sqlite import Sqlite

# A password may hold a raw @, and so may an option. The login ends where an address can follow.
ADDRESS = r"[^@/?]*/[^@/?]*\?[a-z_]+=.*|[^@]*"
POSTGRES = (
    rf"postgres(?:ql)?(?:\+\w+)?://(?:([^:/?]*):(?!\d+/[^@]*\?)(.*?)@(?=(?:{ADDRESS})\Z))?(.*)"
)
# Without these, a host that has gone silent would hold the run, and its lock, for hours.
PATIENCE = {
    "connect_timeout": 20,
    "keepalives_idle": 60,
    "keepalives_interval": 10,
    "keepalives_count": 6,
}
LONGEST_MESSAGE = 400


def with_database[T](
    what: str, url_env: str, work: Callable[[Database], T], schema: str | None = None
) -> T:
    """`what` names the setting for messages. With a `schema`, the work may write and commit."""
    require_extra("sql", "adbc_driver_manager", what)
    from adbc_driver_manager import Error

    if not (url := os.environ.get(url_env, "").strip()):
        raise InputError(f"{what}: put the database's URL in the environment variable {url_env}.")
    try:
        database = _open(what, url_env, url, schema)
        with closing(database.connection):
            return work(database)
    except (Error, pa.ArrowException, OSError) as error:
        problem = _in_brief(str(error), url)
    # Raised out here, since the driver's error would travel along as its context.
    raise InputError(f"{what}: {problem} {'No table' if schema else 'Nothing'} was changed.")


def _open(what: str, url_env: str, url: str, schema: str | None) -> Database:
    if url.startswith("sqlite:///"):
        return Sqlite.open(Path(url.removeprefix("sqlite:///")), writes=bool(schema))
    if not (parts := re.fullmatch(POSTGRES, url, re.DOTALL)):
        raise InputError(
            f"{what}: {url_env} must hold a URL such as postgresql://user:password@host/database "
            "or sqlite:////path/to/file.db."
        )
    user, password, rest = parts.groups()
    # The driver would take a raw @ or / for the password's end, and then show the rest as the host.
    login = "" if user is None else f"{quote(unquote(user), '')}:{quote(unquote(password), '')}@"
    options = "&".join(f"{name}={value}" for name, value in PATIENCE.items() if name not in rest)
    joiner = ("&" if "?" in rest else "?") * bool(options)
    return Postgres.open(f"postgresql://{login}{rest}{joiner}{options}", schema)


def _in_brief(message: str, url: str) -> str:
    parts = re.fullmatch(POSTGRES, url, re.DOTALL)
    for password in filter(None, [parts and parts[2], *re.findall(r"password=([^&]*)", url)]):
        for spelling in (password, unquote(password), quote(unquote(password), "")):
            message = message.replace(spelling, "***")
    message = re.sub(r"^[A-Z_]+: (\[\w+\] )?(Failed to \w+( query)?: )?", "", message.strip())
    message = re.sub(r"^Execution error \[\w+\]: ", "", message)
    first_line = re.split(r"\n|\. Vendor code|\. SQLSTATE", message)[0]
    return first_line[:LONGEST_MESSAGE].rstrip(". ") + "."
