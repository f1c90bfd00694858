"""The few calls of GitHub's REST API that the action makes.

The client libraries send a POST again after a 502, which doubles a comment if the first one
arrived. Here a POST is only repeated by `create`, after a look at what exists.
"""

import contextlib
import json
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from email.message import Message
from http.client import HTTPException
from time import sleep, time
from typing import Any
from urllib.parse import urlencode

from compas_ci.errors import CompasError
from compas_ci.files import MEGABYTE
from compas_ci.version import __version__

ATTEMPTS = 4
LONGEST_WAIT = 180
"""Seconds that a job waits for rate limits, in all."""
REPLY_LIMIT_MB = 128
_MOST_PAGES = 100


class ApiError(CompasError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status
        """0 if no answer came."""

    @property
    def is_passing(self) -> bool:
        """Another try may work, and this one may have."""
        return not self.status or self.status >= 500


def _complaint(error: urllib.error.HTTPError) -> str:
    with error, contextlib.suppress(ValueError, KeyError, TypeError, OSError, HTTPException):
        return str(json.loads(error.read(MEGABYTE))["message"])[:300]
    return str(error.reason)


def _rate_limit_wait(status: int, headers: Message, complaint: str) -> float | None:
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if status not in (403, 429):
        return None
    if after.isdecimal():
        return int(after)
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time(), 0) + 1
    return 60 if status == 429 or "rate limit" in complaint.lower() else None


class Api:
    def __init__(self, url: str, repository: str, token: str) -> None:
        self.repo = f"/repos/{repository}"
        """The start of the paths about this repository."""
        self._url, self._token = url.rstrip("/"), token
        self._waited = 0.0

    def _once(self, method: str, path: str, body: object) -> tuple[bytes, Message]:
        headers = {"Accept": "application/vnd.github+json", "User-Agent": f"compas-ci/{__version__}"}
        headers |= {"Content-Type": "application/json"} if body else {}
        data = json.dumps(body).encode() if body else None
        request = urllib.request.Request(self._url + path, data, headers, method=method)
        # Downloads are redirected to another host, which must not get the token.
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        with urllib.request.urlopen(request, timeout=30) as reply:
            content = reply.read(REPLY_LIMIT_MB * MEGABYTE + 1)
        if len(content) > REPLY_LIMIT_MB * MEGABYTE:
            raise CompasError(f"The answer to {method} {path} is larger than the limit of {REPLY_LIMIT_MB} MB.")
        return content, reply.headers

    def _send(self, method: str, path: str, body: object = None) -> tuple[bytes, Message]:
        failures = 0
        while True:
            try:
                return self._once(method, path, body)
            except urllib.error.HTTPError as error:
                complaint = _complaint(error)
                failure = ApiError(f"GitHub answered {method} {path} with {error.code}: {complaint}", error.code)
                if (wait := _rate_limit_wait(error.code, error.headers, complaint)) is not None:
                    self._waited += max(wait, 10)
                    if self._waited > LONGEST_WAIT:
                        raise ApiError(f"{failure} (the rate limit lasts too long to wait)", 429) from None
                    sleep(wait)
                    continue
            except (OSError, HTTPException) as error:
                failure = ApiError(f"GitHub did not answer {method} {path}: {error}")
            failures += 1
            if method == "POST" or not failure.is_passing or failures == ATTEMPTS:
                raise failure
            sleep(2**failures)

    def _json(self, method: str, path: str, body: object = None) -> tuple[Any, Message]:
        content, headers = self._send(method, path, body)
        try:
            return json.loads(content), headers
        except ValueError:
            raise ApiError(f"The answer to {method} {path} is not JSON.") from None

    def get(self, path: str, **query: str | int) -> Any:
        return self._json("GET", f"{path}?{urlencode(query)}" if query else path)[0]

    def download(self, path: str) -> bytes:
        return self._send("GET", path)[0]

    def items(self, path: str, **query: str) -> Iterator[Any]:
        """A list, page by page."""
        for page in range(1, _MOST_PAGES + 1):
            found, headers = self._json("GET", f"{path}?{urlencode({**query, 'per_page': 100, 'page': page})}")
            yield from found
            if 'rel="next"' not in headers.get("link", ""):
                return

    def update(self, path: str, body: object) -> Any:
        return self._json("PATCH", path, body)[0]

    def create(self, path: str, body: object, existing: Callable[[], Any]) -> Any:
        """`existing` returns the thing if it is there, which it may be after a failed try."""
        for failures in range(1, ATTEMPTS):
            try:
                return self._json("POST", path, body)[0]
            except ApiError as error:
                if not error.is_passing:
                    raise
            sleep(2**failures)
            if found := existing():
                return found
        return self._json("POST", path, body)[0]
