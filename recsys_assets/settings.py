"""Every setting, declared once. The settings page of the docs is generated from this module."""

import codecs
import difflib
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from recsys_assets.errors import InputError

FILE_NAME = "recsys.toml"
# These are needed before any --set can be seen: as Dagster starts, or as the folder is opened.
FILE_ONLY = ("shards", "weeks", "history", "sources")
# These decide whether and where a table is built, and never what it holds.
UNSTAMPED = ("allow_shrink", "device", "history", "scheduler", "sink", "sources", "threads")
TABLES_OF_TABLES = ("lists.",)
LONGEST_LEAD_DAYS = 730
LONGEST_LIST_NAME = 50
LARGEST_WEIGHT = 1e12  # scores are stored in single precision

Role = Literal[
    "user", "item", "date", "time", "order", "quantity", "price", "name", "category",
    "department", "family", "status", "cancelled", "returned", "store", "on_hand", "age", "segment",
]  # fmt: skip


def _as_list(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if value.startswith("["):
        return tomllib.loads(f"value = {value}")["value"]
    return [part.strip() for part in value.split(",") if part.strip()]


def _known_zone(name: str) -> str:
    if name not in available_timezones():
        raise ValueError("not a time zone; write it like Europe/Berlin")
    return name


def _known_encoding(name: str) -> str:
    try:
        "date,user".encode(name)  # which codecs such as hex cannot
        return codecs.lookup(name).name
    except (LookupError, ValueError) as error:
        raise ValueError("not an encoding; write it like cp1251") from error


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise ValueError("give the name of an environment variable that holds the URL")
    return name


Words = Annotated[tuple[str, ...], BeforeValidator(_as_list)]


def sql_name(name: str) -> str:
    """So that a query needs no quotes for it."""
    return re.sub(r"\W", "_", name.casefold())


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )


class NamedList(Strict):
    new: int = Field(default=0, ge=0, le=1000)
    again: int = Field(default=0, ge=0, le=1000)
    categories: Words | None = None
    exclude_categories: Words = ()

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if not self.new + self.again:
            raise ValueError("give it slots, as in new = 4 or again = 2")
        if self.categories == ():
            raise ValueError("categories is empty; leave it out to keep them all")
        return self


class Connection(Strict):
    url_env: Annotated[str, AfterValidator(_variable_name)]


class Source(Connection):
    query: str = Field(min_length=1)


class Sink(Connection):
    schema_name: str = Field(default="recsys", alias="schema", min_length=1, max_length=63)


def _safe_as_file_names(lists: dict[str, NamedList]) -> dict[str, NamedList]:
    files = Counter(sql_name(name + ending) for name in lists for ending in ("", "_wide"))
    for name in lists:
        if not re.fullmatch(r"[^\W_][\w-]*", name) or len(name.encode()) > LONGEST_LIST_NAME:
            raise ValueError(
                f"the name {name!r} must start with a letter or a digit, and may have up to "
                f"{LONGEST_LIST_NAME} letters, digits, _ and -"
            )
        if files[sql_name(name)] > 1:
            raise ValueError(f"{name!r} would share its file or table with another list; rename it")
    return lists


class Settings(Strict):
    sources: dict[Annotated[str, Field(pattern=r"^\w[\w-]*$")], Source] = {}
    """[Queries](database.md) that are read like files in `raw/`. Only in `recsys.toml`."""
    sink: Sink | None = None
    """The [database](database.md#results-out) that gets a table for each export."""
    columns: dict[Role, str] = {}
    """Column names by role, where the usual names do not apply: `columns.user = "Buyer"`.
    `""` says that there is no such column."""
    files: dict[str, Literal["purchases", "returns", "orders", "items", "users", "ignore"]] = {}
    """What a file holds, where its columns do not tell: `files."old/*" = "ignore"`."""
    overlap: Literal["add", "replace"] | None = None
    """For two files that may or may not hold the same purchases: keep all rows, or the later's."""
    as_of: date | None = None
    """Purchases after this day are ignored."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """How to read 01/02/2024 when every date in the files fits several orders."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for files in which a number such as 1,250 fits both."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    """The text encoding, for files in none of UTF-8, UTF-16 and Windows-1252."""
    timezone: Annotated[str, AfterValidator(_known_zone)] | None = None
    """The shop's time zone. Times stamped as UTC are moved into it, and the schedule uses it."""
    ignore_items: Words = ()
    """Ids or names of lines that are no products, such as postage and tips."""
    sale_statuses: Words = ()
    """Statuses and event types that count as sales, besides the known ones."""
    void_statuses: Words = ()
    """Statuses and event types that do not count, besides the known ones."""
    min_buyers: int = Field(default=3, ge=1)
    """Buyers that an item known only by its name needs before other users' lists may hold it."""

    top_k: int = Field(default=12, ge=1, le=1000)
    """Items in each list."""
    max_per_category: int | None = Field(default=None, ge=1, le=1000)
    """Most items of one category in a list."""
    new_items_only: bool = False
    """`recommend` lists only items that the user has never bought."""
    wide_columns: Words = ()
    """Item columns, such as `item_name,link,image`, for the lists' `_wide.csv` files."""
    lists: Annotated[dict[str, NamedList], AfterValidator(_safe_as_file_names)] = {}
    """[Named lists](results.md#named-lists), such as `lists.newsletter.new = 4`."""

    preset: Literal["fast", "standard", "competition"] = "standard"
    """The reorder recipe: quick, thorough, or as published."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """Seeds every sample, validation split and model."""
    name_patterns: dict[str, Words] = {
        "organic": ("organic",),
        "glutenfree": ("gluten", "free"),
        "asian": ("asian",),
    }
    """Item flags for the reorder models: each is set when the name holds all of its words."""
    decay_a: float = Field(default=25_000, ge=0, le=LARGEST_WEIGHT)
    """Trending weighs a purchase x days old by a / sqrt(x) + b * exp(-c * x) - d. This is a."""
    decay_b: float = Field(default=150_000, ge=0, le=LARGEST_WEIGHT)
    """b in that formula."""
    decay_c: float = Field(default=0.2, ge=0, le=1000)
    """c in that formula."""
    decay_d: float = Field(default=1_000, ge=-LARGEST_WEIGHT, le=LARGEST_WEIGHT)
    """d in that formula."""
    min_score: float = Field(default=100, ge=0, le=LARGEST_WEIGHT)
    """A user's item enters their trending list only with a score above this."""
    horizon_days: int = Field(default=7, ge=1, le=366)
    """Days that `demand` forecasts."""
    lead_time_days: int = Field(default=14, ge=0, le=LONGEST_LEAD_DAYS)
    """Days from ordering until it is on the shelf. The items file overrides it."""
    review_days: int = Field(default=7, ge=1, le=366)
    """Days until the next purchase order."""
    service_level: float = Field(default=0.9, gt=0, lt=1)
    """The cost of a lost sale, over that plus the cost of holding a unit for `review_days`."""
    chance_days: int = Field(default=30, ge=1, le=730)
    """Days within which `order_probability` expects an order."""
    value_days: int = Field(default=90, ge=1, le=1830)
    """Days that `expected_orders` and `expected_spend` cover."""
    backtests: int = Field(default=3, ge=1, le=52)
    """Cut-offs that `evaluate` goes back to."""
    backtest_purchases: int = Field(default=400_000, ge=100)
    """`evaluate` samples users until their purchases reach this number."""

    max_age_days: int | None = Field(default=None, ge=0)
    """Fail when the last purchase is more than this many days old."""
    fail_on_warnings: bool = False
    """Fail, before any export is replaced, when the data has warnings."""
    allow_shrink: bool = False
    """Confirm that most of the history is meant to be gone from `raw/`."""
    schedule: str = "0 4 * * 1"
    """When the schedule refreshes the results, as a cron expression."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where frame steps and XGBoost run. `auto` takes a GPU only if it passes a test."""
    scheduler: str | None = None
    """A Dask scheduler's address. Without one, all work is done on this machine."""
    history: str | None = None
    """A local folder for the run history, in place of `dagster/`. Only in `recsys.toml`."""
    threads: int | None = Field(default=None, ge=1, le=1024)
    """Threads for kernels, Arrow and XGBoost. The default is the CPUs this process may use."""
    shards: int = Field(default=8, ge=1, le=100)
    """User partitions. A large one is worked in pieces. Only in `recsys.toml`."""
    weeks: int = Field(default=105, ge=1, le=1000)
    """Week partitions: how far back trending looks. Only in `recsys.toml`."""

    def only(self, names: Iterable[str]) -> Self:
        """A copy without the other settings, so that code cannot use one it did not declare."""
        copy = self.model_copy()
        for name in set(type(self).model_fields) - set(names):
            copy.__dict__.pop(name, None)
        return copy


def load_settings(folder: Path, overrides: Iterable[str] = ()) -> Settings:
    """The folder's settings file, overridden by `KEY=VALUE` texts."""
    path = folder / FILE_NAME
    values = _read_file(path)
    for override in overrides:
        key, equals, value = (part.strip() for part in override.partition("="))
        if not equals:
            raise InputError(f"--set {override}: write it as KEY=VALUE.")
        if key.partition(".")[0] in FILE_ONLY:
            raise InputError(
                f"'{key}' holds for the whole folder, so it can only be set in {path}."
            )
        # A file's name may hold dots of its own.
        *path_to, entry = key.split(".", 2 if key.startswith(TABLES_OF_TABLES) else 1)
        table = values
        for name in path_to:
            if not isinstance(table := table.setdefault(name, {}), dict):
                raise InputError(f"--set {override}: '{name}' is no table in {path}.")
        if path_to:
            table[entry] = value
        elif value:
            values[key] = value
        else:
            values.pop(key, None)
    return parse_settings(values)


def valid_settings(folder: Path) -> Settings:
    """The folder's settings, with the default in place of each wrong one."""
    try:
        values = _read_file(folder / FILE_NAME)
        return Settings(**values)
    except InputError:
        return Settings()
    except ValidationError as error:
        wrong = {problem["loc"][0] for problem in error.errors()}
        return Settings(**{name: value for name, value in values.items() if name not in wrong})


def _read_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid UTF-8 TOML: {error}") from error


def parse_settings(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        problems = "\n".join(map(_describe, error.errors()))
    raise InputError(problems)  # without the error itself, which repeats the values


def _describe(problem: Mapping[str, Any]) -> str:
    path = list(map(str, problem["loc"]))
    name = ".".join(path[: 3 if path[0] in ("lists", "sources") else 2])
    if problem["type"] != "extra_forbidden":
        may_be_secret = path[0] in ("sources", "sink")
        given = (
            ""
            if may_be_secret or isinstance(problem["input"], dict)
            else f" = {problem['input']!r}"
        )
        return f"Setting {name}{given}: {problem['msg'].removeprefix('Value error, ')}."
    tables: dict[str, type[Strict]] = {"lists": NamedList, "sources": Source, "sink": Sink}
    fields = tables.get(path[0], Settings).model_fields
    known = [field.alias or name for name, field in fields.items()]
    close = difflib.get_close_matches(path[-1], known, n=1)
    hint = f"Did you mean '{close[0]}'?" if close else "`recsys settings` lists them all."
    return f"Unknown setting '{name}'. {hint}"
