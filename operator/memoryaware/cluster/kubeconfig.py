"""A kubeconfig's context. The official client reads it; here is what kubectl does and that client does not."""

import os
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from kubernetes.aio.config.kube_config import KubeConfigLoader, KubeConfigMerger

from memoryaware.api.base import Json

_STATIC_CREDENTIALS = ("token", "tokenFile", "username", "client-certificate", "client-certificate-data")


class Context(NamedTuple):
    name: str
    namespace: str
    cluster: Json
    impersonation: tuple[tuple[str, str], ...]
    plugin: Json | None
    """The credential plugin, which is left to the caller to run."""


async def load_context(paths: str, name: str | None, configuration: Any) -> Context:
    """Fills `configuration`. `paths` is a list, as in KUBECONFIG."""
    # The client fails on an empty file, and takes the last file's current-context where kubectl takes the first.
    files = [Path(each).expanduser().absolute() for each in paths.split(os.pathsep) if each]  # noqa: ASYNC240
    found = [str(each) for each in files if each.exists() and each.stat().st_size]
    if not found:
        raise ValueError("there is no such file, or it is empty")
    try:
        merged = KubeConfigMerger(os.pathsep.join(found))
    except (TypeError, LookupError) as error:
        raise ValueError("it is not a kubeconfig") from error
    name = name or next(filter(None, (each.get("current-context") for each in merged.config_files.values())), None)
    if not name:
        raise ValueError("it has no current-context: choose one with --context")
    context, _ = _entry(merged, "context", name)
    cluster, _ = _entry(merged, "cluster", context.get("cluster", ""))
    user, folder = _entry(merged, "user", context["user"]) if "user" in context else ({}, Path())
    if "://" not in cluster.get("server", ""):
        raise ValueError(f'cluster "{context["cluster"]}" needs a server such as https://HOST:6443')
    if "tokenFile" in user and (folder / user["tokenFile"]).exists():
        user.pop("token", None)  # kubectl prefers the file, which may rotate
    plugin = user.pop("exec", None)
    if any(field in user for field in _STATIC_CREDENTIALS):
        plugin = None
    if plugin and os.path.dirname(plugin.get("command", "")):  # noqa: PTH120 (Path would drop "./")
        plugin["command"] = str(folder / plugin["command"])
    await KubeConfigLoader(merged.config, name, config_base_path=None).load_and_set(configuration)
    return Context(name, str(context.get("namespace", "default")), cluster, _impersonation_headers(user), plugin)


def _entry(merged: Any, kind: str, name: str) -> tuple[Json, Path]:
    """Without empty fields, and with its file's folder. The client would go on without a user that it cannot find."""
    node = merged.config[f"{kind}s"].get_with_name(name, safe=True)
    if node is None:
        raise ValueError(f'it has no {kind} "{name}"')
    node.name = name  # or else the client's errors quote the whole entry, with its secrets
    entry = node.value[kind] = {field: value for field, value in (node.safe_get(kind) or {}).items() if value}
    return entry, Path(node.path).parent


def _impersonation_headers(user: Json) -> tuple[tuple[str, str], ...]:
    headers = [("Impersonate-Group", group) for group in user.get("as-groups", ())]
    for key, values in user.get("as-user-extra", {}).items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    if "as-uid" in user:
        headers.append(("Impersonate-Uid", user["as-uid"]))
    if "as" in user:
        headers.append(("Impersonate-User", user["as"]))
    elif headers:
        raise ValueError("as-uid, as-groups and as-user-extra need a user to impersonate: set as")
    return tuple((name, str(value)) for name, value in headers)
