"""Archives on a web server."""

import copy
from collections.abc import Mapping
from pathlib import PurePath
from typing import TypeVar
from urllib.parse import quote, urlsplit

from . import _native
from ._notes import warn

Place = TypeVar("Place")


class Url:
    """An ``http(s)`` URL with options, which serves wherever an archive's path does.

    `headers`, such as ``Authorization``, go to the URL's own server and not to one that it
    redirects to. A request may go `timeout` seconds without a byte, 30 by default and for ever
    with 0. After a passing fault it is repeated up to `retries` times, 3 by default.
    """

    def __init__(
        self,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
        retries: int | None = None,
    ) -> None:
        if not is_url(url):
            raise ValueError("a URL must start with http:// or https://")
        self._url, self._headers = url, dict(headers or {})
        self._timeout, self._retries = timeout, retries

    @property
    def name(self) -> str:
        """The URL without its user, password and query."""
        return redacted(self._url)

    def _beside(self, name: str) -> "Url":
        """The file of this name in the same folder, with the same query and options."""
        parts, other = urlsplit(self._url), copy.copy(self)
        path = f"{parts.path.rpartition('/')[0]}/{quote(name)}"
        other._url = parts._replace(path=path).geturl()
        return other

    def _open(self) -> _native.Source:
        headers = list(self._headers.items())
        return _native.Source.url(self._url, headers, self._timeout, self._retries, warn)

    def __repr__(self) -> str:
        return f"<apexz.Url {self.name}>"


def is_url(place: object) -> bool:
    return isinstance(place, str) and place[:8].lower().startswith(("http://", "https://"))


def located(place: Place) -> Place | Url:
    """A `Url` for a string that is one, so that it is not taken for a path."""
    if isinstance(place, PurePath) and place.parts[:1] in (("http:",), ("https:",)):
        raise TypeError("give a URL as a str: a path loses one of its slashes")
    return Url(str(place)) if is_url(place) else place


def redacted(place: str) -> str:
    """A path as it is, or a URL of any scheme without its secrets."""
    return _native.redact(place.encode(errors="replace").decode()) if "://" in place else place
