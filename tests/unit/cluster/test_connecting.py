"""TLS, proxies and credentials, against a server on loopback that says who it thinks is calling."""

import asyncio
import json
import os
import pty
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import asynccontextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import uvloop
import yaml

from memoryaware.cluster import connection as connection_module
from memoryaware.cluster.connection import Connection
from memoryaware.cluster.errors import ApiError, NoClusterError
from support.tunnel import tunnel
from testbed.embedded.pki import Authority

NAME = "api.invalid"
VERSION = "client.authentication.k8s.io/v1"


class Echo(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        subject = (self.connection.getpeercert() or {}).get("subject", [[[None, None]]])
        body = json.dumps({"user": subject[0][0][1], **{key: self.headers.get_all(key) for key in self.headers}})
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Its certificate is for NAME alone, from a CA of the older kind."""
    for variable in ("HTTPS_PROXY", "NO_PROXY", "https_proxy", "no_proxy"):
        monkeypatch.delenv(variable, raising=False)
    authority = Authority(tmp_path / "pki")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*authority.issue("server", "server", hosts=[NAME]))
    context.load_verify_locations(authority.certificate)
    context.verify_mode = ssl.CERT_OPTIONAL
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as echo:
        echo.socket = context.wrap_socket(echo.socket, server_side=True)
        echo.authority, echo.port = authority, echo.server_address[1]
        threading.Thread(target=echo.serve_forever, args=(0.02,), daemon=True).start()
        yield echo
        echo.shutdown()


@pytest.fixture
def kubeconfig(server, tmp_path):
    def write(user=None, **cluster):
        usual = {"server": f"https://127.0.0.1:{server.port}", "certificate_authority": "pki/ca.crt"}
        cluster = {key.replace("_", "-"): value for key, value in (usual | {"tls_server_name": NAME} | cluster).items()}
        config = {
            "current-context": "it",
            "clusters": [{"name": "it", "cluster": cluster}],
            "users": [{"name": "it", "user": user or {"token": "secret"}}],
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        }
        (tmp_path / "config").write_text(yaml.safe_dump(config))
        return str(tmp_path / "config")

    return write


@pytest.fixture
def plugin(tmp_path):
    """Writes a credential plugin beside the kubeconfig, and returns the user who has it."""

    def write(code, **settings):
        script = tmp_path / "bin/log-in"
        script.parent.mkdir(exist_ok=True)
        answer = f"print(json.dumps(dict(apiVersion={VERSION!r}, kind='ExecCredential', status=status)))"
        script.write_text(f"#!{sys.executable}\nimport json, os, sys\n{code}\n{answer}\n")
        script.chmod(0o755)
        return {"exec": {"apiVersion": VERSION, "command": "./bin/log-in", **settings}}

    return write


def seen_by_server(path, run=asyncio.run):
    """Our own requests and those through kopf's session must arrive alike."""

    async def ask():
        async with connected(path) as connection:
            ours = await connection.send("GET", "/", {})
            async with connection.new_session() as session, session.get(connection.configuration.host) as answer:
                kopfs = json.loads(await answer.read())
        identity = [key for key in ours if key.startswith(("user", "Authorization", "Impersonate"))]
        assert [kopfs.get(key) for key in identity] == [ours[key] for key in identity]
        return ours

    return run(ask())


@asynccontextmanager
async def connected(path):
    connection = await Connection.open(path, timeout=30)
    try:
        yield connection
    finally:
        await connection.close()


def test_the_test_ca_is_one_that_python_313_refuses(server):
    strict = ssl.create_default_context(cafile=server.authority.certificate)
    strict.verify_flags |= ssl.VERIFY_X509_STRICT
    with socket.create_connection(("127.0.0.1", server.port)) as plain, pytest.raises(ssl.SSLCertVerificationError):
        strict.wrap_socket(plain, server_hostname=NAME)


@pytest.mark.parametrize("run", [asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
def test_an_older_ca_and_tls_server_name_are_accepted(kubeconfig, run):
    assert seen_by_server(kubeconfig(), run)["Authorization"] == ["Bearer secret"]


@pytest.mark.parametrize(
    "cluster",
    [{"certificate_authority": "other/ca.crt"}, {"tls_server_name": "other.invalid"}, {"tls_server_name": None}],
    ids=["another CA", "another name", "its address"],
)
def test_the_server_is_still_verified(kubeconfig, tmp_path, cluster):
    Authority(tmp_path / "other")
    with pytest.raises(ApiError, match="certificate verify failed"):
        seen_by_server(kubeconfig(**cluster))


@pytest.mark.parametrize("run", [asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
@pytest.mark.parametrize("protocol", ["http", "socks5"])
def test_a_proxy_url_is_used_and_resolves_the_name(server, kubeconfig, protocol, run):
    with tunnel(server.port) as proxy:
        seen_by_server(kubeconfig(server="https://behind.invalid", proxy_url=f"{protocol}://{proxy.address}"), run)
    assert proxy.asked_for == [(protocol, "behind.invalid")] * 2


def test_https_proxy_is_used(server, kubeconfig, monkeypatch):
    with tunnel(server.port) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.address)
        seen_by_server(kubeconfig(server=f"https://{NAME}", tls_server_name=None))
    assert proxy.asked_for == [("http", NAME)] * 2


def test_a_socks_proxy_that_is_down_is_no_answer(kubeconfig):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with pytest.raises(ApiError, match="no answer from"):
            seen_by_server(kubeconfig(proxy_url=f"socks5://127.0.0.1:{not_listening.getsockname()[1]}"))


def test_impersonation_is_sent_whole(kubeconfig):
    user = {"token": "t", "as": "guest", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": {"x.io/y": ["z"]}}
    seen = seen_by_server(kubeconfig(user))
    assert {key: value for key, value in seen.items() if key.startswith("Impersonate")} == {
        "Impersonate-User": ["guest"],
        "Impersonate-Uid": ["7"],
        "Impersonate-Group": ["a", "b"],
        "Impersonate-Extra-x.io%2Fy": ["z"],
    }


def test_a_plugin_is_found_beside_the_kubeconfig_and_told_of_the_cluster(kubeconfig, plugin):
    code = """
spec = json.loads(os.environ["KUBERNETES_EXEC_INFO"])["spec"]
status = dict(token=f"{sys.argv[1]}-{os.environ['TEAM']}-{spec['cluster']['tls-server-name']}-{spec['interactive']}")
"""
    user = plugin(code, args=["hi"], env=[{"name": "TEAM", "value": "a"}], provideClusterInfo=True)
    assert seen_by_server(kubeconfig(user))["Authorization"] == [f"Bearer hi-a-{NAME}-False"]


def test_a_plugin_prompts_on_the_terminal(kubeconfig, plugin):
    path = kubeconfig(plugin("print('Code:', file=sys.stderr)\nstatus = dict(token=input())", interactiveMode="Always"))
    program = f"""
from memoryaware.cli.session import Target, run
print(run(Target({path!r}), lambda session: session.client.transport.send("GET", "/", {{}}))["Authorization"])
"""
    keyboard, terminal = pty.openpty()
    pipes = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], text=True, **pipes) as command:
        assert command.stderr.readline() == "Code:\n"
        os.write(keyboard, b"123456\n")
        assert command.stdout.read() == "['Bearer 123456']\n"
    os.close(keyboard)
    os.close(terminal)


def test_a_plugins_expired_certificate_and_token_are_replaced(server, kubeconfig, plugin, monkeypatch):
    monkeypatch.setattr(connection_module, "_RELOAD_AT_MOST_EVERY_SECONDS", 0)

    def log_in_as(user):
        certificate, key = map(Path.read_text, server.authority.issue(user, user))
        status = {"clientCertificateData": certificate, "clientKeyData": key, "token": user}
        return plugin(f"status = {status | {'expirationTimestamp': '2020-01-01T00:00:00Z'}}")

    async def ask_twice():
        async with connected(kubeconfig(log_in_as("first"))) as connection:
            before = await connection.send("GET", "/", {})
            log_in_as("second")
            return before, await connection.send("GET", "/", {})

    seen = [(each["user"], *each["Authorization"]) for each in asyncio.run(ask_twice())]
    assert seen == [("first", "Bearer first"), ("second", "Bearer second")]


@pytest.mark.parametrize(
    ("code", "settings", "problem"),
    [
        ("sys.exit(3)", {}, "failed with exit code 3"),
        ("status = {}", {}, "neither a token nor a certificate"),
        ("print('secret'); status = {}", {}, "did not print an ExecCredential"),
        ("", {"command": "./absent", "installHint": "Install it with brew."}, "cannot be run.*Install it with brew"),
        ("", {"interactiveMode": "Always"}, "needs a terminal"),
    ],
)
def test_a_plugin_that_fails_is_named(kubeconfig, plugin, code, settings, problem):
    with pytest.raises(NoClusterError, match=f"its credential plugin, .*{problem}"):
        seen_by_server(kubeconfig(plugin(code, **settings)))
