"""The cookie that holds a session's secret."""

import re

from fastapi import Request, Response

_MAX_AGE_S = 400 * 86400  # the most that browsers allow; the server decides when a session ends


def read(request: Request) -> str:
    return request.cookies.get(_name(request), "")


def write(request: Request, response: Response, secret: str) -> None:
    """Set the cookie. An empty secret deletes it."""
    response.set_cookie(
        _name(request),
        secret,
        max_age=_MAX_AGE_S if secret else 0,
        secure=request.scope["scheme"] == "https",
        httponly=True,
        samesite="strict",
    )


def _name(request: Request) -> str:
    """Browsers share a host's cookies among its ports, so each port's Tuyere needs a name of its own."""
    port = re.search(r":([0-9]{1,5})$", request.headers.get("host", ""))
    return f"tuyere_session_{port[1]}" if port else "tuyere_session"
