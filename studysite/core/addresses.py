"""Network addresses: visitors', which must not be kept, and the site's own."""

from collections.abc import Mapping
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from cropping.common.writing import replacing

_ADDRESS_FILE = "site-address"
_DEFAULT_ADDRESS = "http://127.0.0.1:8000"  # of a plain `cropstudy serve`
_HOUSEHOLD_BITS = 64  # one connection gets this much of an IPv6 address, and picks the rest


def disguised_address(request: HttpRequest) -> str:
    """A keyed hash of the visitor's address, written as an address, which the throttle stores."""
    text = request.META.get("REMOTE_ADDR", "")
    if settings.BEHIND_PROXY:
        text = request.headers.get("X-Forwarded-For", text).rpartition(",")[2].strip()
    if isinstance(address := _parsed(text), IPv6Address):
        text = str(ip_network((address.packed, _HOUSEHOLD_BITS), strict=False))
    return str(IPv6Address(salted_hmac("address", text, algorithm="sha256").digest()[:16]))


def is_trusted(request: HttpRequest) -> bool:
    """Whether a request is from this machine, or from a network that the operator vouches for."""
    address = _parsed(request.META.get("REMOTE_ADDR", ""))
    return address is not None and (
        address.is_loopback or any(address in network for network in settings.TRUSTED_NETWORKS)
    )


def is_for_participants(path: str) -> bool:
    """Whether a path is under studies' links, where nobody signs in."""
    return path.startswith("/s/")


def asks_for_json(environ: Mapping[str, object]) -> bool:
    """Whether a request with these WSGI variables is from a page's script, and not a plain form."""
    return environ.get("HTTP_ACCEPT") == "application/json"


def public_url(request: HttpRequest, path: str) -> str:
    """The address at which participants reach a path."""
    base = settings.PUBLIC_URL or settings.LAN_URL
    return base + path if base else request.build_absolute_uri(path)


def remember_site_address(address: str) -> None:
    """Notes where participants reach the site that is starting, for commands that print links."""
    with replacing(settings.DATA / _ADDRESS_FILE) as file:
        file.write(address.encode())


def site_address() -> str:
    """Where participants reach the site: its public address, or else where it was last served."""
    noted = settings.DATA / _ADDRESS_FILE
    last_served = noted.read_text(encoding="utf-8") if noted.exists() else _DEFAULT_ADDRESS
    return str(settings.PUBLIC_URL or last_served)


def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
