"""The route to an endpoint, and what to call a failure on it."""

import ssl
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2

from mavuno.errors import InputError

_PROXY_ADVICE = "Check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY, or add the host to NO_PROXY."


def _is_local(url: str) -> bool:
    host = (urlsplit(url).hostname or "").rstrip(".")
    with suppress(ValueError):
        return (address := ip_address(host)).is_loopback or address.is_unspecified
    return host.rpartition(".")[2] == "localhost"


def _is_proxied(url: str) -> bool:
    parts, proxies = urlsplit(url), getproxies()
    named = parts.scheme in proxies or "all" in proxies
    return named and not _is_local(url) and not proxy_bypass(parts.netloc)


def client_for(url: str, key: str, timeout: float) -> httpx2.Client:
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
    # A client that is given its transport ignores the environment's proxies.
    transport = None if _is_proxied(url) else httpx2.HTTPTransport(limits=limits)
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        return httpx2.Client(headers=headers, timeout=timeout, limits=limits, transport=transport)
    except ImportError as error:
        raise InputError(
            f"The SOCKS proxy for {url} needs `pip install socksio`. {_PROXY_ADVICE}"
        ) from error
    except (ValueError, httpx2.InvalidURL) as error:
        raise InputError(f"The proxy for {url} is not a usable address. {_PROXY_ADVICE}") from error


def proxy_refusal(url: str) -> InputError:
    return InputError(f"The proxy would not connect to {url}. {_PROXY_ADVICE}")


def why_unreachable(url: str, error: Exception) -> str:
    """The fault, if it may pass. Raises one that will not."""
    if isinstance(error, httpx2.ProxyError):
        raise proxy_refusal(url) from error
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        raise InputError(
            f"The TLS certificate of {url} is not trusted ({cause.verify_message}). If your "
            "network inspects traffic, set SSL_CERT_FILE to the certificate of its authority."
        ) from error
    if cause:
        return "TLS could not be set up (a local server usually wants http://)"
    return "nothing answers at the proxy" if _is_proxied(url) else "nothing answers there"
