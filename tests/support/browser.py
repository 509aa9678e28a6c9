"""The system's Chromium. A page that logs an error fails its test."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import Locator, expect, sync_playwright

from tests.support.servers import program
from tests.support.site import PASSWORD

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    click = Locator.click

    def click_when_ready(locator, **options):
        """A new page's elements are there a moment before its scripts listen to them."""
        locator.wait_for(state="attached")
        locator.page.wait_for_load_state("domcontentloaded")
        click(locator, **options)

    with sync_playwright() as playwright, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Locator, "click", click_when_ready)
        # The whole browser starts pages of its own for each context, which nearly doubles its CPU time.
        yield playwright.chromium.launch(executable_path=program("chromium-headless-shell"))


@contextmanager
def opened(browser, site, **options):
    """A page. A test that expects errors takes them out of `page.errors`."""
    context = browser.new_context(base_url=site.url, viewport={"width": 1400, "height": 900}, **options)
    page = context.new_page()
    page.set_default_timeout(60_000)
    page.errors = []
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    try:
        yield page
        assert not page.errors
    finally:
        context.close()


def set_up(page, site):
    page.goto(site.setup_link)
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    page.get_by_role("button", name="Create admin").click()
    page.wait_for_url(f"{site.url}/")


@pytest.fixture(scope="session")
def admin_session(browser, site):
    with opened(browser, site, timezone_id="Europe/Berlin") as page:
        set_up(page, site)
        return page.context.storage_state()


@pytest.fixture
def page(browser, site, admin_session):
    """Signed in to `site` as its admin. The site's zone is Europe/Berlin."""
    with opened(browser, site, storage_state=admin_session) as page:
        yield page
