"""Checks Prolific's signed links against its public keys."""

import logging
import math
import threading
import time
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import jwt
from django.conf import settings

from studysite.recruitment.base import UNCONFIRMED, BadLink, TurnedAway

_ISSUER = "https://www.prolific.com"
_CLOCK_SLACK_SECONDS = 30
_FRESH_SECONDS, _SECONDS_BETWEEN_FETCHES, _SECONDS_TO_WAIT = 600, 5, 2


def check_signature(token: str, ids: Mapping[str, str | None], link: str) -> None:
    """Raises `TurnedAway` unless Prolific sent someone with these ids to this link just now."""
    try:
        key = _keys_at(settings.PROLIFIC_KEYS_URL).key(jwt.get_unverified_header(token).get("kid"))
        if not key:
            raise BadLink("it is signed with a key that is not Prolific's")
        claims = jwt.decode(
            token,
            key,
            ["RS256"],
            {"verify_aud": False, "require": ["exp", "aud"]},
            issuer=_ISSUER,
            leeway=_CLOCK_SLACK_SECONDS,
        )
    except jwt.PyJWTError as error:
        raise BadLink(f"its prolific_token is missing or not valid ({error})") from error
    audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
    if not any(_names(str(audience), link) for audience in audiences):
        raise BadLink(f"it was signed for {claims['aud']}, and not for {link}")
    signed = claims.get("prolific") or {}
    if any(signed.get(name) != value for name, value in ids.items()):
        raise BadLink("its ids are not those that Prolific signed")


def _names(audience: str, link: str) -> bool:
    """Whether a token's audience is the study's link, or the bare site."""
    named, ours = urlsplit(audience if "//" in audience else f"//{audience}"), urlsplit(link)
    path = named.path.strip("/").lower()
    return named.netloc.lower() == ours.netloc.lower() and path in ("", ours.path.strip("/"))


class _Keys:
    """Prolific's public keys, fetched in the background and kept while it can't be reached."""

    def __init__(self, url: str) -> None:
        self._url, self._lock = url, threading.Lock()
        self._by_id: dict[str | None, jwt.PyJWK] = {}
        self._fetcher: threading.Thread | None = None
        self._asked = self._answered = -math.inf

    def key(self, key_id: Any) -> jwt.PyJWK | None:
        """The key with that id, if there is one. Only the request that starts a fetch waits."""
        is_stale = time.monotonic() - self._answered > _FRESH_SECONDS
        if is_stale or key_id not in self._by_id:
            fetcher = self._start_fetch()
            if fetcher and key_id not in self._by_id:
                fetcher.join(_SECONDS_TO_WAIT)
        if key_id not in self._by_id and self._answered < self._asked:
            raise TurnedAway(UNCONFIRMED)
        return self._by_id.get(key_id)

    def _start_fetch(self) -> threading.Thread | None:
        with self._lock:
            is_recent = time.monotonic() - self._asked < _SECONDS_BETWEEN_FETCHES
            if is_recent or (self._fetcher and self._fetcher.is_alive()):
                return None
            self._asked = time.monotonic()
            self._fetcher = threading.Thread(target=self._fetch, daemon=True)
            self._fetcher.start()
            return self._fetcher

    def _fetch(self) -> None:
        import httpx

        try:
            key_set = httpx.get(self._url, timeout=15).raise_for_status().json()
            self._by_id = {key.key_id: key for key in jwt.PyJWKSet.from_dict(key_set).keys}
            self._answered = time.monotonic()
        except (httpx.HTTPError, jwt.PyJWTError, ValueError, AttributeError) as error:
            logging.getLogger(__name__).warning("Prolific's keys can't be fetched: %r", error)


@cache
def _keys_at(url: str) -> _Keys:
    return _Keys(url)
