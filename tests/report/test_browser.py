"""The page in Chromium."""

from collections.abc import Iterator

import pytest
from playwright.sync_api import Browser, Page, sync_playwright

from tests.audit.synthetic import audited
from tests.report.reading import HOSTILE, checked_report, pdf_text, tool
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


def chosen(page: Page) -> str:
    return page.locator("#models input:checked").input_value()


def in_view(page: Page, selector: str) -> bool:
    """Whether its top lies on the screen, below the sticky bar."""
    bar, part = (page.locator(each).bounding_box() for each in ("nav", selector))
    return bar["y"] + bar["height"] - 1 <= part["y"] < page.viewport_size["height"] - 30


@pytest.fixture
def tab(browser, report) -> Iterator[Page]:
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto(report.as_uri())
    yield page
    page.close()


def test_the_first_screen_has_a_figure_and_findings_that_link_to_parts_of_the_page(tab):
    assert 3 <= tab.locator("#summary li").count() <= 4
    assert in_view(tab, "#summary figure:visible img")
    assert in_view(tab, "#summary li:last-child")
    dangling = "links => links.map(link => link.hash).filter(hash => !document.getElementById(hash.slice(1)))"
    assert tab.locator('a[href^="#"]').evaluate_all(dangling) == []


def test_the_choices_survive_back_a_reload_and_sharing(tab, browser):
    tab.get_by_label("tanh", exact=True).check()
    tab.get_by_label("Show only violated claims").check()
    tab.get_by_role("link", name="Precision").click()
    tab.goto("about:blank")
    tab.go_back()
    shared = browser.new_page()
    shared.goto(tab.url)
    for page, reload in ((tab, False), (tab, True), (shared, False)):
        if reload:
            page.reload()
        assert (chosen(page), shown_models(page)) == ("tanh", {"tanh"})
        assert page.get_by_label("Show only violated claims").is_checked()
        assert not page.locator('[data-verdict="holds"]:visible').count()
    assert in_view(shared, "#solver")
    shared.close()


def test_a_link_to_a_hidden_figure_shows_it(tab, report):
    for _ in ("by a link on the page", "as a new page"):
        tab.goto(f"{report.as_uri()}#figure-gap-n-tanh")
        tab.wait_for_selector("#figure-gap-n-tanh")
        assert chosen(tab) == "tanh"
        assert in_view(tab, "#figure-gap-n-tanh")
        tab.goto("about:blank")


def test_the_keyboard_enlarges_a_figure_and_its_focus_clears_the_bar(page):
    figure = page.locator("#figure-chain-sigmoid")
    before = figure.locator("img").bounding_box()["width"]
    inches = float(figure.locator("img").evaluate("image => image.style.getPropertyValue('--inches')"))
    assert 7.5 / 72 * before / inches > 9  # the smallest lettering, in pixels
    figure.get_by_role("button").focus()
    page.keyboard.press("Enter")
    assert figure.locator("img").bounding_box()["width"] > 1.3 * before
    for _ in range(30):
        page.keyboard.press("Shift+Tab")
        bar = page.locator("nav").bounding_box()
        assert page.evaluate("document.activeElement.getBoundingClientRect().top") >= bar["y"] + bar["height"]


def test_a_printed_page_loses_nothing(tab, tmp_path):
    tab.pdf(path=tmp_path / "page.pdf", format="A4")
    words = " ".join(pdf_text(tmp_path / "page.pdf").split())
    assert all(part in words for part in ("number of data points", "replicates: "))
    assert "Enlarge" not in words
    tab.set_viewport_size({"width": 680, "height": 1000})  # A4 within its margins
    tab.emulate_media(media="print")
    tab.locator("details").evaluate_all("parts => parts.forEach(part => part.open = true)")
    cut = "all => all.filter(one => one.scrollWidth > one.clientWidth + 1).map(one => one.parentNode.id)"
    assert tab.locator(".frame").evaluate_all(cut) == []
