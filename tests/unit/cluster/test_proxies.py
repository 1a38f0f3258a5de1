"""The choice of a proxy. Nothing here connects."""

import os
from unittest import mock

import pytest

from memoryaware.cluster.proxies import proxy_for

PROXY = "http://proxy.invalid:3128"


def chosen_in(environment, server, proxy_url=None):
    with mock.patch.dict(os.environ, environment, clear=True):
        return proxy_for(server, proxy_url)


@pytest.mark.parametrize(
    ("server", "no_proxy", "is_direct"),
    [
        ("10.96.0.1", "", False),
        ("10.96.0.1", "localhost, 10.96.0.0/12", True),
        ("10.96.0.1", "10.96.3.4/16", True),
        ("10.112.0.1", "10.96.0.0/12", False),
        ("10.96.0.1", "fd00::/8,not/a/cidr,,", False),
        ("10.96.0.1", "10.96.0.1", True),
        ("10.96.0.1:443", "10.96.0.1:443", True),
        ("10.96.0.1:6443", "10.96.0.1:443", False),
        ("[fd00::1]", "fd00::/108", True),
        ("[fd00::1]", "fd00:0::1", True),
        ("[fd00::1]:6443", "[fd00::1]:6443", True),
        ("api.corp.invalid", "10.0.0.0/8", False),
        ("api.corp.invalid", "CORP.invalid", True),
        ("corp.invalid", "corp.invalid", True),
        ("mycorp.invalid", "corp.invalid", False),
        ("api.corp.invalid", ".corp.invalid", True),
        ("api.corp.invalid", "*.corp.invalid", True),
        ("corp.invalid", ".corp.invalid", True),
        ("api.corp.invalid", "other,*", True),
        ("localhost:6443", "", True),
        ("127.0.0.1:6443", "", True),
        ("[::1]:6443", "", True),
    ],
)
def test_no_proxy(server, no_proxy, is_direct):
    for environment in ({"HTTPS_PROXY": PROXY, "NO_PROXY": no_proxy}, {"https_proxy": PROXY, "no_proxy": no_proxy}):
        assert chosen_in(environment, f"https://{server}") == (None if is_direct else PROXY)


@pytest.mark.parametrize(
    ("proxy_url", "environment", "chosen"),
    [
        (None, {"HTTP_PROXY": PROXY, "ALL_PROXY": PROXY}, None),
        (None, {"https_proxy": "proxy.invalid:3128", "HTTPS_PROXY": "other.invalid"}, PROXY),
        (PROXY, {"HTTPS_PROXY": "other.invalid", "NO_PROXY": "*"}, PROXY),
        ("socks5h://me:secret@proxy.invalid", {}, "socks5://me:secret@proxy.invalid:1080"),
    ],
)
def test_which_setting_names_the_proxy(proxy_url, environment, chosen):
    assert chosen_in(environment, "https://api.invalid", proxy_url) == chosen


def test_an_unknown_kind_of_proxy_is_refused_without_its_password():
    with pytest.raises(ValueError, match="socks5://") as refusal:
        proxy_for("https://api.invalid", "ftp://me:secret@proxy.invalid")
    assert "secret" not in str(refusal.value)
