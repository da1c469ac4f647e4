"""Gathers a dated log's sheets from raw/, without loading again the files that are superseded."""

from recsys_assets.compute.code import code_version
from recsys_assets.errors import InputError
from recsys_assets.facts import Facts, FileFacts
from recsys_assets.ingest.columns import kinds
from recsys_assets.ingest.dated.building import read_dated_log
from recsys_assets.ingest.dated.uniting import Superseded
from recsys_assets.ingest.files import names
from recsys_assets.ingest.files.raw_file import RawFile
from recsys_assets.ingest.files.raw_files import use_chosen
from recsys_assets.ingest.log import Log
from recsys_assets.ingest.overlaps.resolve import SUPERSEDED
from recsys_assets.ingest.parsing.cache import SheetCache
from recsys_assets.ingest.parsing.exclusions import SEEN
from recsys_assets.ingest.sheets.sheet import Sheet
from recsys_assets.ingest.summary import Summary
from recsys_assets.ingest.systems import SYSTEMS
from recsys_assets.storage.folder import digest_of, read_record

DECIDING_SETTINGS = ("date_order", "overlap", "sale_statuses", "void_statuses")


class Gathering:
    def __init__(self, cache: SheetCache) -> None:
        self.cache, self.record = cache, cache.folder.cache / "superseded.json"
        uses = {file: use_chosen(file.name, cache.settings.files) for file in cache.raw.tables}
        self.ignored = [file for file, use in uses.items() if use == "ignore"]
        how = digest_of(
            code_version(__name__), [getattr(cache.settings, s) for s in DECIDING_SETTINGS]
        )
        files = {file.name: file for file, use in uses.items() if use != "ignore"}
        self.keys: dict[RawFile, str] = {}
        for table in names.whole_tables(files):  # a new piece changes what the others are
            whole = digest_of([cache.key(files[name]) for name in table], how)
            self.keys |= {files[name]: f"{whole} {number}" for number, name in enumerate(table)}
        present = set(self.keys.values())
        # By key: the rows of a file, and the keys of the files that hold them too.
        self.superseded = {
            key: entry
            for key, entry in read_record(self.record).items()
            if {key, *entry["by"]} <= present
        }

    def load(self) -> dict[RawFile, list[Sheet]]:
        files = [file for file, key in self.keys.items() if key not in self.superseded]
        return dict(zip(files, self.cache.load(files), strict=True))

    def read_log(self, summary: Summary) -> Log:
        loaded = self.load()
        sheets = [sheet for own in loaded.values() for sheet in own]
        self._require_purchases(sheets)
        settings, spill = self.cache.settings, self.cache.workspace.spill
        log, superseded = read_dated_log(sheets, self._describe(sheets), settings, summary, spill)
        if not any(sheet.use == kinds.ORDERS.label for sheet in sheets):  # or those have a say too
            self._remember(loaded, superseded)
        return log

    def _require_purchases(self, sheets: list[Sheet]) -> None:
        if any(sheet.use == kinds.PURCHASES.label for sheet in sheets):
            return
        for sheet in sheets:
            if sheet.lack:
                raise InputError(sheet.lack)
        found = "".join(f" {sheet.name}: {sheet.use}." for sheet in sheets[:10])
        raise InputError(
            f"There is no purchase file in {self.cache.folder.raw}. Put one there: a CSV with the "
            "columns date, user_id and item_id, a shop's order export, "
            f"or a competition's files.{found}"
        )

    def _describe(self, sheets: list[Sheet]) -> Facts:
        systems = {sheet.system for sheet in sheets if sheet.use == kinds.PURCHASES.label}
        facts = Facts(layout=", ".join(sorted(name or "purchase log" for name in systems)))
        titles = {names.title(file.name) for file in self.keys}
        if any(name and SYSTEMS[name].kaggle_file in titles - {""} for name in systems):
            facts.list_shape = "kaggle"
        for file, key in self.keys.items():
            if entry := self.superseded.get(key):
                facts.files.append(FileFacts(name=file.name, use=SUPERSEDED, rows=entry["rows"]))
                facts.left_out[SUPERSEDED] = facts.left_out.get(SUPERSEDED, 0) + entry["rows"]
        facts.files += [
            FileFacts(name=file.name, use=kinds.UNUSED.label, rows=0) for file in self.ignored
        ]
        return facts

    def _remember(self, loaded: dict[RawFile, list[Sheet]], superseded: Superseded) -> None:
        key_of = {sheet.name: self.keys[file] for file, own in loaded.items() for sheet in own}
        for file, own in loaded.items():
            # What links an excluded person's ids must stay known.
            if all(superseded.get(s.name) and not len(s.readings.get(SEEN, ())) for s in own):
                later = {key_of[name] for sheet in own for name in superseded[sheet.name]}
                rows = sum(sheet.rows for sheet in own)
                self.superseded[self.keys[file]] = {"by": sorted(later), "rows": rows}
                self.cache.release(file)
        self.cache.folder.write_record(self.record, self.superseded)
