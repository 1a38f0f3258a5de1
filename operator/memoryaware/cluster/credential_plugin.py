"""Runs a kubeconfig's credential plugin (`exec`) as kubectl does.

The official client hides the plugin's standard error, so a user never sees its prompt or its login link. If the plugin
fails, that client goes on without credentials.
"""

import asyncio
import base64
import json
import os
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from memoryaware.api.base import Json

_CLUSTER_FIELDS = ("server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url")
_EXTENSION = "client.authentication.k8s.io/exec"


class Credential(NamedTuple):
    token: str | None
    certificate_and_key: str | None
    """Both, in PEM."""
    expires_at: float | None
    """In seconds since the epoch."""


class PluginError(ValueError):
    def __init__(self, plugin: Json, problem: str) -> None:
        super().__init__(f"its credential plugin, {Path(plugin.get('command') or '').name}, {problem}")


async def run_plugin(plugin: Json, cluster: Json, ca_file: str | None) -> Credential:
    """A login can take minutes, so there is no timeout."""
    if not plugin.get("command") or not plugin.get("apiVersion"):
        raise PluginError(plugin, "needs a command and an apiVersion")
    interactive = _is_interactive(plugin)
    spec: Json = {"interactive": interactive}
    if plugin.get("provideClusterInfo"):
        spec["cluster"] = _describe(cluster, ca_file)
    request = {"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec}
    variables = {each["name"]: str(each.get("value") or "") for each in plugin.get("env") or ()}
    try:
        process = await asyncio.create_subprocess_exec(
            plugin["command"],
            *map(str, plugin.get("args") or ()),
            env={**os.environ, **variables, "KUBERNETES_EXEC_INFO": json.dumps(request)},
            stdin=None if interactive else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
        )
    except OSError as error:
        raise PluginError(plugin, f"cannot be run: {error.strerror}. {plugin.get('installHint') or ''}") from error
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
    if process.returncode:
        raise PluginError(plugin, f"failed with exit code {process.returncode}")
    return _parse(plugin, output)


def _is_interactive(plugin: Json) -> bool:
    mode, has_terminal = plugin.get("interactiveMode"), bool(sys.stdin and sys.stdin.isatty())
    if mode == "Always" and not has_terminal:
        raise PluginError(plugin, "needs a terminal on standard input (interactiveMode: Always)")
    return has_terminal and mode != "Never"


def _describe(cluster: Json, ca_file: str | None) -> Json:
    described = {field: cluster[field] for field in _CLUSTER_FIELDS if field in cluster}
    if ca_file:
        described["certificate-authority-data"] = base64.b64encode(Path(ca_file).read_bytes()).decode()
    for each in cluster.get("extensions", ()):
        if each.get("name") == _EXTENSION:
            described["config"] = each.get("extension")
    return described


def _parse(plugin: Json, output: bytes) -> Credential:
    """The output holds secrets, so no error quotes it."""
    try:
        answer = json.loads(output)
        version, status = answer["apiVersion"], answer["status"]
        token, certificate, key = map(status.get, ("token", "clientCertificateData", "clientKeyData"))
        expiry = status.get("expirationTimestamp")
        expires_at = datetime.fromisoformat(expiry).timestamp() if expiry else None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise PluginError(plugin, "did not print an ExecCredential") from None
    if version != plugin["apiVersion"]:
        raise PluginError(plugin, f"answered in another apiVersion than {plugin['apiVersion']}")
    if bool(certificate) != bool(key) or not (token or certificate):
        raise PluginError(plugin, "gave neither a token nor a certificate with its key")
    return Credential(token or None, f"{certificate}\n{key}" if certificate else None, expires_at)
