"""Users' text stays text, and e-mail addresses stay in the exports."""

import dagster as dg
import pandas as pd
import pytest

from recsys_assets.defs.instance import open_instance
from recsys_assets.deliver.exports.export import Csv, csv_export
from recsys_assets.deliver.exports.manifest import record_export, stored_entries
from recsys_assets.deliver.exports.trending import lists
from recsys_assets.facts import Facts

NAMES = {
    "i00": '=HYPERLINK("x")',
    "i01": "<script>alert(1)</script>",
    "i02": "[red]\x1b[31m :smile:",
}


@pytest.fixture(scope="module")
def awkward(new_shop, log):
    few = log[log["item_id"].isin(NAMES)]
    few = few.assign(user_id=few["user_id"] + "@example.com", item_name=few["item_id"].map(NAMES))
    shop = new_shop(
        {
            "log.csv": few,
            "items.csv": pd.DataFrame({"sku": list(NAMES), "Image URL": ["@a", "b", ""]}),
        }
    )
    output = shop.run(
        "trending",
        "recommend",
        "evaluate",
        backtests=1,
        wide_columns="item_name,Image URL",
        top_k=3,
    )
    return shop, output


def test_a_renamed_export_is_out_of_date_and_leaves_no_file_behind(shop):
    old, new = (csv_export("x_export", Csv(name, lists, "")).step for name in ("a.csv", "b.csv"))
    assert old.variant != new.variant
    shop.put({"log.csv": "date,user,item\n2024-01-01,u,a"}).run("trending")
    record_export(shop.folder, "trending_export", {}, Facts())
    assert "trending.csv" not in shop.exported() and not any(stored_entries(shop.folder).values())


def test_csv_exports_hold_no_formula(awkward):
    shop, _ = awkward
    assert "'" + NAMES["i00"] in set(shop.export("trending.csv")["item_name"])
    for name in shop.manifest():
        if name.endswith(".csv"):
            assert not shop.export(name).stack().str.match("[=@]").any()


def test_the_wide_export_passes_item_columns_through(awkward):
    shop, _ = awkward
    wide = shop.export("recommendations_wide.csv").set_index("user_id")
    assert list(wide)[:4] == ["item_id_1", "item_name_1", "Image URL_1", "item_id_2"]
    assert wide.filter(like="item_id").apply(list, axis=1).to_dict() == shop.lists(
        "recommendations.csv"
    )
    assert (
        wide["Image URL_2"] == wide["item_id_2"].map({"i00": "'@a", "i01": "b", "i02": ""})
    ).all()


def test_report_terminal_and_ui_show_text_as_text_and_mask_addresses(awkward):
    shop, output = awkward
    user = next(iter(shop.lists()))
    assert user.endswith("@example.com")
    report, explained = (
        shop.exported()["report.html"].decode(),
        shop.invoke("explain", user.upper()).output,
    )
    with open_instance(shop.folder) as instance:
        event = instance.get_latest_materialization_event(dg.AssetKey("trending_lists"))
    preview = event.asset_materialization.metadata["preview"].records
    assert "&lt;script&gt;" in report and "<script>" not in report
    assert "[red]" in explained and ":smile:" in explained and "\x1b" not in explained
    assert NAMES["i01"] in {record.data["item_name"] for record in preview}  # a table, not Markdown
    assert "***" not in report
    assert "example.com" not in (report + explained + str(preview) + output).lower()
