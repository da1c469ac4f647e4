"""`recsys serve` as a process on 127.0.0.1, and its page in real headless Chromium."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pandas as pd
import requests
from playwright.sync_api import expect

from recsys_assets import api
from recsys_assets_tests.servers import free_port, is_listening, running, wait_until
from recsys_assets_tests.shops import BIN, log_of

HOSTILE = '<img src=x onerror="document.title=1">'


@contextmanager
def serving(shop, **environment):
    port, log = free_port(), shop.path / "serve.log"
    command = [BIN / "recsys", "serve", "--data", shop.path, "--port", str(port)]
    with (
        running(command, log, env=os.environ | environment) as process,
        requests.Session() as session,
    ):
        wait_until(lambda: is_listening(port) or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        session.trust_env = False

        def get(path, **options):
            return session.get(get.address + path, **options)

        get.address = f"http://127.0.0.1:{port}"
        yield get


def ids(items):
    return [item["item_id"] for item in items]


def test_the_routes_answer_as_the_exports_do(rerun):
    with serving(rerun) as get:
        user = get("/users/user007").json()
        for name in ("recommendations", "discoveries"):
            assert ids(user[name]) == rerun.lists(f"{name}.csv")["user007"]
        assert ids(user["basket"]) == [
            each for each in rerun.lists("baskets.csv")["user007"] if each
        ]
        assert (user["known"], user["last_day"]) == (True, "2024-05-19")
        stranger = get("/users/a%2Fb").json()
        assert not stranger["known"]
        assert (
            ids(stranger["recommendations"]) == rerun.export("default_list.csv")["item_id"].tolist()
        )

        item, related = (
            get("/items/i04").json(),
            rerun.export("related_items.csv").query("item_id == 'i04'"),
        )
        assert ids(item["related"]) == related["related_item_id"].tolist()
        demand = rerun.export("demand.csv").set_index("item_id")["expected_units"]
        assert item["demand"]["expected_units"] == float(demand["i04"])
        assert (
            ids(get("/cart?item=i04&item=i10").json()["items"])
            == api.cart(["i04", "i10"], rerun.path)["item_id"].tolist()
        )
        assert get("/customers.csv").content == rerun.exported()["customers.csv"]
        assert "/users/{id}" in get("/openapi.json").json()["paths"]

        refused = {
            "/items/x": 404,
            "/cart?" + "item=a&" * 101: 400,
            "/users/" + "a" * 9000: 414,
            "/search": 400,
            "/customers?segment=x": 400,
        }
        assert {path: get(path).status_code for path in refused} == refused
        assert get("/users/user007", headers={"Host": "shop.example"}).status_code == 400
        assert (
            "access-control-allow-origin"
            not in get("/users/x", headers={"Origin": "http://shop.example"}).headers
        )
    assert "user007" not in (rerun.path / "serve.log").read_text()


def test_data_needs_the_token_and_other_addresses_need_one(rerun, shop, monkeypatch):
    monkeypatch.delenv("RECSYS_TOKEN", raising=False)
    assert "RECSYS_TOKEN" in shop.invoke("serve", "--host", "0.0.0.0").output
    assert "recsys run" in shop.invoke("serve").output
    with serving(rerun, RECSYS_TOKEN="right") as get:
        for path in (
            "/users/user007",
            "/items/i04",
            "/cart",
            "/customers",
            "/customers/a",
            "/customers.csv",
            "/search?q=u",
        ):
            tries = ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer right"})
            assert [get(path, headers=each).status_code for each in tries] == [401, 401, 200]
        assert [get(path).status_code for path in ("/", "/health", "/openapi.json")] == [200] * 3


def test_a_second_server_on_a_port_fails_and_does_not_claim_to_serve(rerun):
    with serving(rerun) as get:
        port = get.address.rpartition(":")[2]
        command = [BIN / "recsys", "serve", "--data", rerun.path, "--port", port]
        second = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
        assert second.returncode and "in use" in second.stderr
        assert "Serving" not in second.stdout
        assert "Serving" in (rerun.path / "serve.log").read_text()


def test_a_refresh_is_taken_up_with_no_error_and_no_mixed_answer(rerun):
    with serving(rerun) as get, ThreadPoolExecutor(1) as pool:
        first = get("/users/user007").text
        barred = ids(get("/users/user007").json()["recommendations"])[0]
        rerun.put(
            {
                "more.csv": log_of(("2024-05-20", "aaron", "a")),
                "unavailable.csv": f"item_id\n{barred}\n",
            }
        )
        rerun.put({"excluded_users.csv": "user_id\nuser008\n"})
        seen = set()

        def has_changed():
            (answer := get("/users/user007")).raise_for_status()
            seen.add(answer.text)
            return answer.json()["last_day"] == "2024-05-20"

        polling = pool.submit(wait_until, has_changed, 240)
        rerun.run("recommend", "discover")
        polling.result()
        assert seen == {first, (last := get("/users/user007")).text}
        assert ids(last.json()["recommendations"]) == rerun.lists("recommendations.csv")["user007"]
        assert barred not in last.text and not get("/users/user008").json()["known"]


def test_the_page_by_keyboard_on_a_phone(shop, log, page):
    named = log.replace({"Product 4": HOSTILE})
    shop.put({"log.csv": named, "stock.csv": "item_id,on_hand\ni04,1\n"}).run(
        "recommend", "customers", "stock", "demand"
    )
    page.set_viewport_size({"width": 390, "height": 800})
    with serving(shop, RECSYS_TOKEN="right") as get:
        page.goto(get.address)
        expect(page.get_by_label("This server needs its token")).to_be_focused()
        page.keyboard.type("right\n")
        expect(page.get_by_role("searchbox")).to_be_focused()
        page.keyboard.type("ONERROR\n")
        expect(page.get_by_role("link", name=HOSTILE)).to_be_visible()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("h2")).to_have_text(HOSTILE)
        expect(page.locator("h3")).to_have_text(["Forecast", "Order", "Sales", "Goes with"])
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 390

        page.get_by_role("link", name="loyal").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        loyal = shop.export("customers.csv").query("segment == 'loyal'")
        assert pd.read_csv(download.value.path())["user_id"].tolist() == loyal["user_id"].tolist()
        page.locator("main a").first.click()
        expect(page.locator("h3").first).to_have_text("Outlook")
