"""The HTML page, in a real browser. It needs Chromium or Chrome on the PATH."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from memoryaware.cli.report import page as page_module
from report import example
from report.objects import pod, profile

MARKUP = '</style></svg><img src="x"><script>document.title = "ran"</script>&amp;'


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("needs Chromium or Chrome")
    quiet = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--no-first-run", *quiet])


@pytest.fixture
def opened(browser, printed, tmp_path):
    """Opens a report. The page must ask for nothing but itself, and give no error."""
    page, requests, errors, file = browser.new_page(), [], [], tmp_path / "report.html"
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))

    def run(objects):
        file.write_text(printed(objects, "-o", "html"), encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield run
    page.close()
    assert (requests, errors) == ([file.as_uri()], [])


def middle(locator):
    box = locator.bounding_box()
    return box["y"] + box["height"] / 2


def test_the_page_shows_the_totals_the_days_and_each_workloads_sizes(opened, rows):
    objects = list(example.objects())
    page, found = opened(objects), rows(objects)
    assert page.inner_text("#out-of-memory .value") == str(
        sum(row["causes"].get("OOMKilled", 0) for row in found.values())
    )
    assert page.inner_text("#reserved .value") == f"{sum(row['reserved'] or 0 for row in found.values()):,.0f}"
    assert [cell.split("\n")[0] for cell in page.locator("#workloads tbody td:first-child").all_inner_texts()] == list(
        found
    )
    assert page.inner_text("#could-save .value") == f"{sum(row['couldSave'] or 0 for row in found.values()):,.0f}"
    assert (
        page.inner_text("#rescued .quiet")
        == f"with {sum(row['added'] or 0 for row in found.values()):,.0f} GiB-hours added"
    )
    assert "fills" in page.inner_text("#capacity")
    assert set(page.locator("#namespaces td:first-child").all_inner_texts()) == {
        row["namespace"] for row in found.values()
    }

    for series in (0, 1):
        bar = page.locator(f"#days .serie-{series} rect:visible").first
        key = page.locator("#days .legend i").nth(series)
        assert bar.is_visible()
        assert bar.evaluate("e => getComputedStyle(e).fill") == key.evaluate("e => getComputedStyle(e).backgroundColor")

    # Written at 2Gi and killed there, it grew to peaks just below the suggested size. Up is a smaller y.
    card = page.locator("article", has_text="nightly-etl")
    written, suggested = (middle(card.locator(f".serie-{series} path")) for series in (0, 1))
    assert middle(card.locator(".serie-4 circle").first) == pytest.approx(written, abs=1)
    assert suggested < middle(card.locator(".serie-3 circle").last) < written
    card.get_by_text("Last failures").click()
    assert card.get_by_text("was OOM-killed").first.is_visible()

    for width in (1200, 375):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_names_and_messages_stay_text_and_what_was_not_measured_says_so(opened):
    stored = profile([pod("j", "oom", namespace=MARKUP)])
    activity = stored["status"]["activity"]
    activity["workload"] = activity["failures"][0]["message"] = activity["written"][0]["name"] = MARKUP
    activity["days"][0]["causes"] = {MARKUP[:40]: 1}
    page = opened([stored])
    assert page.locator("img, script").count() == 0
    assert page.inner_text("h3") == f"{MARKUP} {MARKUP}"
    assert MARKUP in page.text_content(".failure")
    assert page.inner_text("#used .value") == page.inner_text("#saved .value") == "Not measured"


def test_past_the_limit_on_charts_the_table_still_has_every_workload(opened, monkeypatch):
    monkeypatch.setattr(page_module, "MAX_CARDS", 2)
    page = opened([pod(name, "oom") for name in "abcde"])
    assert (page.locator("article").count(), page.locator("#workloads tbody tr").count()) == (2, 5)
    assert page.get_by_text("the worst 2 of 5").is_visible()
