"""A kubeconfig is read as kubectl reads it, or refused. Nothing here connects."""

import asyncio
import os

import pytest
import yaml

from memoryaware.cluster.connection import Connection
from memoryaware.cluster.errors import NoClusterError

CONTEXT = "current-context: a\ncontexts: [{name: a, context: {cluster: b, user: c}}]"


def kubeconfig(folder, name, **user):
    config = {
        "current-context": name,
        "clusters": [{"name": name, "cluster": {"server": f"https://{name}.invalid"}}],
        "users": [{"name": name, "user": user or {"token": name}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
    }
    (folder / name).write_text(yaml.safe_dump(config))
    return str(folder / name)


def opened(path):
    async def look():
        connection = await Connection.open(path)
        try:
            return connection.configuration.host, await connection.authorization()
        finally:
            await connection.close()

    return asyncio.run(look())


def test_in_a_list_the_first_files_context_wins(tmp_path):
    paths = os.pathsep.join(kubeconfig(tmp_path, name) for name in ("dev", "prod"))
    assert opened(paths) == ("https://dev.invalid", "Bearer dev")


def test_a_token_file_may_end_in_a_newline(tmp_path):
    (tmp_path / "token").write_text("secret\n")
    assert opened(kubeconfig(tmp_path, "dev", tokenFile=str(tmp_path / "token")))[1] == "Bearer secret"


@pytest.mark.parametrize(
    ("user", "problem"),
    [
        ({"token": "admin", "as-groups": ["guests"]}, "need a user to impersonate"),
        ({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "false"}}, "credential plugin"),
    ],
)
def test_we_never_go_on_as_someone_else(tmp_path, user, problem):
    with pytest.raises(NoClusterError, match=problem):
        opened(kubeconfig(tmp_path, "dev", **user))


def test_an_error_does_not_quote_a_users_secrets(tmp_path):
    with pytest.raises(NoClusterError, match="client-id") as refusal:
        opened(
            kubeconfig(tmp_path, "dev", **{"auth-provider": {"name": "oidc", "config": {"refresh-token": "canary"}}})
        )
    assert "canary" not in str(refusal.value)


def test_a_path_is_relative_to_the_file_that_names_it(tmp_path):
    (tmp_path / "users").mkdir()
    (tmp_path / "users/token").write_text("beside")
    (tmp_path / "users/config").write_text("users: [{name: dev, user: {tokenFile: token, token: stale}}]")
    (tmp_path / "empty").touch()
    paths = [tmp_path / "missing", tmp_path / "empty", tmp_path / "users/config", kubeconfig(tmp_path, "dev")]
    assert opened(os.pathsep.join(map(str, paths)))[1] == "Bearer beside"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "it is empty"),
        ("kind: Config", "no current-context"),
        ("a sentence", "is not a kubeconfig"),
        ("current-context: dev", 'no context "dev"'),
        ("current-context: a\ncontexts: [{name: a, context: {cluster: b}}]", 'no cluster "b"'),
        (
            f"{CONTEXT}\nclusters: [{{name: b, cluster: {{server: b.invalid}}}}]\nusers: [{{name: c}}]",
            "needs a server such as",
        ),
        (f"{CONTEXT}\nclusters: [{{name: b, cluster: {{server: 'https://b.invalid'}}}}]", 'no user "c"'),
    ],
)
def test_a_broken_kubeconfig_says_what_it_lacks(tmp_path, text, problem):
    (tmp_path / "config").write_text(text)
    with pytest.raises(NoClusterError, match=problem):
        opened(str(tmp_path / "config"))
