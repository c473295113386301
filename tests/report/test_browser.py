"""The page in Chromium."""

from collections.abc import Iterator

import pytest
from playwright.sync_api import Browser, Page, sync_playwright

from tests.audit.synthetic import audited
from tests.report.reading import HOSTILE, checked_report, tool
from tests.report.studies import for_objectives, measured, with_codes, with_samples

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    chromium = tool("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture(params=[1280, 390])
def page(request, browser, report) -> Iterator[Page]:
    """The report at each width. Any request, dialog or console message fails the test."""
    page, events = browser.new_page(viewport={"width": request.param, "height": 800}), []
    page.on("request", lambda sent: events.append(sent.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error.message))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.goto(report.as_uri())
    yield page
    page.close()
    assert [event for event in events if not event.startswith("data:")] == [report.as_uri()]


def shown_models(page: Page) -> set[str]:
    return set(page.locator("[data-model]:visible").evaluate_all("parts => parts.map(p => p.dataset.model)"))


def test_page_is_whole_and_fits_its_window(page):
    page.get_by_label("all", exact=True).check()
    page.locator("details").evaluate_all("parts => parts.forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("[...document.images].every(image => image.complete && image.naturalWidth > 0)")
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(f => f.status))") == ["loaded"]
    assert page.locator("h1").inner_text() == HOSTILE[0]
    assert page.locator("#table-claims-user tbody th").all_inner_texts() == list(HOSTILE)
    assert page.locator("script").count() == 1


def test_controls(page):
    assert shown_models(page) == {"sigmoid"}
    page.locator("#figure-chain-sigmoid").scroll_into_view_if_needed()
    before = page.locator("#figure-chain-sigmoid").bounding_box()["y"]
    page.get_by_label("tanh", exact=True).check()
    assert shown_models(page) == {"tanh"}
    assert page.locator("#figure-chain-tanh").bounding_box()["y"] == pytest.approx(before, abs=30)
    page.get_by_label("all", exact=True).check()
    assert shown_models(page) == {"sigmoid", "tanh"}

    everything = page.locator("[data-verdict]:visible").count()
    page.get_by_label("Show only violated claims").check()
    violated = page.locator('[data-verdict="violated"]').count()
    assert 0 < page.locator("[data-verdict]:visible").count() == violated < everything


@pytest.mark.slow
def test_a_kind_that_the_chosen_objective_lacks_stays_on_the_page(browser, tmp_path):
    ds = for_objectives(measured(lam=[1], n=[64], m=[16]), ["linear", "infogan"], categorical=3, continuous=1)
    page = browser.new_page()
    page.goto(checked_report(audited(with_codes(with_samples(ds))), tmp_path).as_uri())
    for chosen, other in (("linear", "infogan"), ("infogan", "linear")):
        page.get_by_label(f"sigmoid, {chosen}", exact=True).check()
        for stem in ("codes-sigmoid-infogan", "chain-sigmoid-linear", f"solver-sigmoid-{chosen}"):
            assert page.locator(f"#figure-{stem}").is_visible()
        assert page.locator(f"#figure-solver-sigmoid-{other}").is_hidden()
    page.close()
