"""Requests that are retried with back-off, and errors that show no credential."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
import tenacity

from driftline.errors import InputError, UnavailableError

T = TypeVar("T")
TRIES = 7
FIRST_PAUSE_S = 0.25
LONGEST_PAUSE_S = 3600.0  # Dryad counts downloads by the hour.
TIMEOUT_S = 30.0
PASSING = (408, 429, 500, 502, 503, 504)
GONE = "It may have been replaced: leave its day out, or delete the cache's .listings to move on."
NOTICEABLE_S = 5.0


class PassingError(Exception):
    """A fault that another try may not meet."""

    def __init__(self, cause: str, pause: float = 0.0) -> None:
        super().__init__(cause)
        self.pause = pause


def service_url(service: str, default: str) -> str:
    """DRIFTLINE_<SERVICE>_URL names a mirror."""
    return (os.environ.get(f"DRIFTLINE_{service}_URL") or default).rstrip("/")


def shown(url: str) -> str:
    """Without a password or a query, which may hold a signature."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def retried(attempt: Callable[[], T], url: str) -> T:
    def pause(state: Any) -> float:
        asked = min(state.outcome.exception().pause, LONGEST_PAUSE_S)
        if asked > NOTICEABLE_S:
            until = time.strftime("%H:%M:%S", time.localtime(time.time() + asked))
            host = urlsplit(url).hostname
            print(f"waiting until {until}, as {host} asks", file=sys.stderr, flush=True)
        return max(asked, FIRST_PAUSE_S * 2 ** (state.attempt_number - 1))

    try:
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(PassingError),
            stop=tenacity.stop_after_attempt(TRIES),
            wait=pause,
            reraise=True,
        )(attempt)
    except PassingError as error:
        raise UnavailableError(
            f"{shown(url)}: {error}, in {TRIES} tries. Check the network and run again; "
            "what has arrived is kept."
        ) from None


def send(method: str, url: str, **options: Any) -> requests.Response:
    """One try. Requests drops the Authorization header when it is redirected to another host."""
    try:
        response = requests.request(method, url, timeout=TIMEOUT_S, **options)
    except requests.RequestException as error:
        raise PassingError(f"no answer ({type(error).__name__})") from None
    status = response.status_code
    if status in PASSING:
        raise PassingError(f"status {status}", _pause_asked(response))
    if status >= 300:
        refused = status in (401, 403)
        remedy = "Check your credentials, if it needs any." if refused else GONE
        raise InputError(f"{shown(url)}: the server answered {status}. {remedy}")
    if "html" in response.headers.get("Content-Type", ""):
        raise not_data(url)
    return response


def get_json(url: str, method: str = "GET", **options: Any) -> Any:
    response = retried(lambda: send(method, url, **options), url)
    try:
        return response.json()
    except ValueError:
        raise not_data(url) from None


def size_at(url: str) -> int:
    response = retried(lambda: send("HEAD", url, headers={"Accept-Encoding": "identity"}), url)
    if "Content-Length" not in response.headers:
        raise InputError(f"{shown(url)}: the server gives no size, so a cut would go unnoticed.")
    return int(response.headers["Content-Length"])


def not_data(url: str) -> InputError:
    return UnavailableError(
        f"{shown(url)}: the server sent a web page in place of data. It may be down, or a proxy "
        "may want a login. Run again later."
    )


def _pause_asked(response: requests.Response) -> float:
    with suppress(KeyError, ValueError):
        return float(response.headers["Retry-After"])
    with suppress(KeyError, ValueError):
        return float(response.headers["RateLimit-Reset"]) - time.time()  # Dryad's, in epoch time
    return 0.0
