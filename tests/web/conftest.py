"""A real browser and a real server. The tests write to the server's stores and set its clock."""

import pytest

from api.conftest import Server, Site
from web.helpers import open_browser


@pytest.fixture
def site(database, series):
    return Site(database, series)


@pytest.fixture
def server(site):
    server = Server(site.app)
    yield server
    server.stop()


# Playwright runs an event loop in this thread. The package scope stops it before other tests need their own.
@pytest.fixture(scope="package")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture
def visitor(browser, server):
    """A signed-out page that fails its test on a console error or a request to another host.

    A test that causes errors on purpose lists their text in `page.expected_errors`.
    """
    context = browser.new_context(
        base_url=server.url, viewport={"width": 1920, "height": 1080}, timezone_id="America/Chicago", locale="en-GB"
    )
    page = context.new_page()
    errors = []
    requested = []
    page.expected_errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: requested.append(request.url))
    yield page
    context.close()
    assert [error for error in errors if not any(text in error for text in page.expected_errors)] == []
    own_origins = (f"{server.url}/", f"blob:{server.url}/", "data:")
    assert [url for url in requested if not url.startswith(own_origins)] == []


@pytest.fixture
def page_as(site, visitor):
    """A function that signs the page in with a role and returns it, with no URL opened yet."""

    def sign_in(role):
        link = site.sign_in_link(role).rpartition("link=")[2]
        assert visitor.request.post("/api/v1/sign-in", data={"link": link}).ok
        return visitor

    return sign_in


@pytest.fixture
def page(page_as):
    return page_as("operator")


@pytest.fixture
def poll(visitor):
    """A function that makes the page poll at once, as it does when its tab becomes visible."""
    return lambda: visitor.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


@pytest.fixture
def advance_to(site, poll):
    """A function that stores any rows, sets the server's clock, and makes the page poll."""

    def advance(seconds, *rows):
        if rows:
            site.store(*rows)
        site.clock = seconds
        poll()

    return advance
