"""Turns away requests from web pages, from other hosts' names and from callers with no token."""

from base64 import b64decode
from collections.abc import Collection
from contextlib import suppress
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    """`hosts` are the names, besides loopback, by which this server may be called."""

    def __init__(self, app: ASGIApp, hosts: Collection[str], token: str | None) -> None:
        self._app = app
        self._hosts = {host.lower() for host in hosts}
        self._token = token and token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(Headers(scope=scope))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Response | None:
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            return JSONResponse({"detail": "This Host is not allowed. See --allow-host."}, 421)
        if headers.get("origin", f"http://{host}").lower() not in (
            f"http://{host}",
            f"https://{host}",
        ):
            return JSONResponse({"detail": "Requests from other origins are not allowed."}, 403)
        if self._token and not compare_digest(_token_in(headers), self._token):
            detail = "Send the token as Authorization: Bearer TOKEN."
            return JSONResponse(
                {"detail": detail}, 401, {"WWW-Authenticate": 'Basic realm="token"'}
            )
        return None

    def _is_ours(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return "@" not in host and (is_loopback(name) or name in self._hosts)
        return False


def _token_in(headers: Headers) -> bytes:
    """A browser, which cannot send a bearer token for a page, gives it as a password."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "basic":
            return b64decode(value).partition(b":")[2]
    return value.encode() if scheme.lower() == "bearer" else b""
