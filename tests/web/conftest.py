"""A real browser and a real server. The tests write to the server's stores and set its clock."""

import socket
from http.cookies import SimpleCookie

import pytest
from starlette.datastructures import MutableHeaders

from api.conftest import Server, Site
from support import http_request
from web.helpers import new_context, open_browser


@pytest.fixture
def site(database, series):
    return Site(database, series)


@pytest.fixture(scope="package")
def port():
    """The same for every test, so that they share the browser's cache. Staying bound keeps others from taking it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def with_cached_files(app):
    """Fetching the page's modules again takes longer than most tests do."""

    async def cached_app(scope, receive, send):
        async def send_cached(message):
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Cache-Control"] = "max-age=3600"
            await send(message)

        await app(scope, receive, send_cached if scope.get("path", "").startswith("/web/") else send)

    return cached_app


@pytest.fixture
def server(site, port):
    server = Server(with_cached_files(site.app), port)
    yield server
    server.stop()


# Playwright runs an event loop in this thread. The package scope stops it before other tests need their own.
@pytest.fixture(scope="package")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture(scope="package")
def context(browser, port):
    return new_context(browser, port)


@pytest.fixture
def visitor(context, server):
    """A signed-out page that fails its test on a console error, which a request to another host also causes.

    A test that causes errors on purpose lists their text in `page.expected_errors`.
    """
    page = context.new_page()
    forget = {"origin": server.url, "storageTypes": "cookies,local_storage"}
    context.new_cdp_session(page).send("Storage.clearDataForOrigin", forget)
    errors = []
    page.expected_errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield page
    for opened in context.pages:
        opened.close()
    assert [error for error in errors if not any(text in error for text in page.expected_errors)] == []


@pytest.fixture
def page_as(site, server, visitor):
    """A function that signs the page in with a role and returns it, with no URL opened yet."""

    def sign_in(role):
        # Signing in from the browser would end the last session, under any request that the page has on its way.
        link = site.sign_in_link(role).rpartition("link=")[2]
        with http_request(f"{server.url}/api/v1/sign-in", {"link": link}) as response:
            [cookie] = SimpleCookie(response.headers["Set-Cookie"]).values()
        visitor.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": server.url, "httpOnly": True}])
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
