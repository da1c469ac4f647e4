"""The report in real headless Chromium."""

from playwright.sync_api import expect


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
