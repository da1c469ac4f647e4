"""The report in real headless Chromium."""

import numpy as np
import pyarrow as pa
from playwright.sync_api import expect

from recsys_assets.deliver.report.shop import movers
from recsys_assets.deliver.report.verdicts import verdicts


def test_the_report_opens_offline_without_errors(finished, page):
    problems, requests = [], []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: requests.append(request.url))
    page.context.set_offline(True)
    page.goto(address := (finished.folder.exports / "report.html").as_uri())
    expect(page.locator("h2").first).to_have_text("How good are the results?")
    assert page.locator("svg").count() >= 10
    assert (problems, requests) == ([], [address])
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    boxes = page.locator("svg text").evaluate_all("all => all.map(t => t.getBoundingClientRect())")
    assert min(box["height"] for box in boxes if box["width"]) >= 12
    assert "user0" not in page.content()
    expect(page.get_by_text("as showing the best sellers").first).to_be_visible()


def test_any_item_can_be_found_and_its_name_stays_text(shop, log, page):
    hostile = "</script><img src=x onerror=alert(1)>"
    shop.put(
        {
            "log.csv": log[:60].assign(
                item_name=log["item_name"].replace({log["item_name"][0]: hostile})
            )
        }
    )
    shop.run("evaluate", backtests=1)
    page.goto((shop.folder.exports / "report.html").as_uri())
    page.get_by_label("Find an item").fill("ONERROR")
    expect(page.locator("#stock tbody tr")).to_have_count(1)
    expect(page.locator("#stock tbody td").first).to_contain_text(hostile)
    expect(page.get_by_text("too little to tell")).to_be_visible()
    assert page.locator("img, svg").count() == 0


def test_only_a_change_beyond_chance_and_the_shops_own_is_rising_or_falling():
    weeks = {"rising": (90, 20), "falling": (5, 40), "with the shop": (110, 100), "chance": (4, 1)}
    rows = [
        (week, item, sold[week > 0])
        for item, sold in enumerate(weeks.values())
        for week in range(5)
    ]
    sales = dict(zip(("week", "item", "purchases"), np.array(rows).T, strict=True))
    items = pa.table({"item_id": list(weeks), "item_name": list(weeks), "listable": [True] * 4})
    found = movers(sales, items, 5)
    assert {way: [row["item_id"] for row in found[way]] for way in found} == {
        "rising": ["rising"],
        "falling": ["falling"],
    }


def test_chances_are_held_against_the_better_of_the_simple_methods():
    def scored(brier, low, high):
        difference = {"cases": 200, "low": low, "high": high}
        return {"brier": {"mean": brier}, "brier_difference": difference}

    section = {
        "customers": {"brier": {"mean": 0.259}},
        "as before": scored(0.51, -0.3, -0.2),
        "same for all": scored(0.25, -0.01, 0.02),
    }
    settings = {"new_items_only": False, "chance_days": 30}
    (verdict,) = verdicts({"settings": settings, "customers": section})
    assert verdict.headline == "No clear difference" and "same chance" in verdict.certain
