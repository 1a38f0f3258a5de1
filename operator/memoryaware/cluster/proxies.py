"""Which proxy, if any, leads to the API server."""

from contextlib import suppress
from ipaddress import IPv6Address, IPv6Network
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

from requests.utils import should_bypass_proxies

_DEFAULT_PORTS = {"http": 80, "https": 443, "socks5": 1080}


def proxy_for(server: str, proxy_url: str | None) -> str | None:
    """A kubeconfig's `proxy_url` wins over the variables, NO_PROXY too. Raises ValueError for an unusable proxy."""
    variables = getproxies_environment()
    proxy = proxy_url or variables.get(urlsplit(server).scheme)
    if not proxy or (not proxy_url and _is_direct(server, variables.get("no", ""))):
        return None
    url = urlsplit(proxy.replace("socks5h:", "socks5:", 1) if "://" in proxy else f"http://{proxy}")
    if url.scheme not in _DEFAULT_PORTS or not url.hostname:
        # The URL may hold a password, so it is not quoted.
        raise ValueError("the proxy must be an http://, https:// or socks5:// address")
    return f"{url.scheme}://{url.netloc}" + ("" if url.port else f":{_DEFAULT_PORTS[url.scheme]}")


def _is_direct(server: str, no_proxy: str) -> bool:
    # Unlike kubectl, requests would proxy loopback, and does not know *.domain, ADDRESS:PORT or IPv6 CIDRs.
    no_proxy = f"localhost,127.0.0.0/8,::1,{no_proxy}".replace("*.", ".")
    url = urlsplit(server)
    for entry in no_proxy.replace(" ", "").split(","):
        with suppress(ValueError):
            if entry in ("*", url.netloc) or IPv6Address(url.hostname) in IPv6Network(entry, strict=False):
                return True
    return should_bypass_proxies(server, no_proxy)
