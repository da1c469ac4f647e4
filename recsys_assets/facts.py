"""What ingest learned about the data. Later code reads these facts, never the layout's name."""

from datetime import date, timedelta
from typing import Any, Literal, Self

import pyarrow as pa
from pydantic import BaseModel

EPOCH = date(1970, 1, 1)
GUEST = -1
Concern = Literal["last_week_volume", "catalogue_matches", "dates_plausible", "files_usable"]


def to_date(day: int) -> date:
    return EPOCH + timedelta(days=int(day))


def to_day(when: date) -> int:
    return (when - EPOCH).days


def weekday(day: Any) -> Any:
    """From 0 for Sunday."""
    return (day + 4) % 7


class FileFacts(BaseModel):
    name: str
    use: str
    rows: int
    columns: dict[str, str] = {}
    encoding: str = ""


class Facts(BaseModel):
    layout: str = "purchase log"
    has_dates: bool = True
    has_hours: bool = False
    has_categories: bool = True
    list_shape: Literal["long", "kaggle"] = "long"
    basket_shape: Literal["long", "kaggle"] = "long"
    first_day: int = 0
    last_day: int = 0
    purchases: int = 0
    guest_purchases: int = 0
    users: int = 0
    items: int = 0
    stores: list[str] = []  # their ids, by number
    files: list[FileFacts] = []
    withdrawn: list[int] = []  # the items that the catalogue has as not on sale
    left_out: dict[str, int] = {}
    concerns: dict[Concern, list[str]] = {}
    notes: list[str] = []
    # These describe raw/ before `as_of` and exclusions apply, for comparison with the next run.
    raw_rows: int = 0
    raw_days: int = 0
    latest_raw_day: int = 0
    exclusions: str = ""
    summary: str = ""  # the file in cache/ by which the next run can add to the stored rows

    @classmethod
    def from_table(cls, rows: pa.Table) -> Self:
        return cls.model_validate_json(rows["json"][0].as_py())

    def to_table(self) -> pa.Table:
        return pa.table({"json": [self.model_dump_json()]})

    def warn(self, concern: Concern, messages: list[str]) -> None:
        self.concerns.setdefault(concern, []).extend(messages)

    @property
    def warnings(self) -> list[str]:
        return [message for messages in self.concerns.values() for message in messages]

    @property
    def last_date(self) -> date | None:
        return to_date(self.last_day) if self.has_dates else None
