"""The operator and the plugin reach the real API server by the routes that kubectl takes."""

from urllib.parse import urlsplit

import pytest
import yaml

from chart.installing import main_job
from memoryaware.cli import session
from memoryaware.cli.errors import CliError
from memoryaware.cluster.resources import PODS
from support.tunnel import tunnel


def changed_kubeconfig(cluster, path, user, **server):
    config = yaml.safe_load(cluster.kubeconfig.read_text())
    config["clusters"][0]["cluster"] |= {key.replace("_", "-"): value for key, value in server.items()}
    config["users"][0]["user"] |= user
    path.write_text(yaml.safe_dump(config))
    return path


def test_the_operator_works_through_socks_under_another_name(embedded, own_space, tmp_path):
    with tunnel(urlsplit(embedded.api.server).port) as proxy:
        kubeconfig = changed_kubeconfig(
            embedded,
            tmp_path / "kubeconfig",
            {"as": "someone", "as-groups": ["system:masters"]},
            server="https://behind.invalid",
            tls_server_name="kubernetes.default.svc",
            proxy_url=f"socks5://{proxy.address}",
        )
        space = own_space(kubeconfig=kubeconfig)
        assert space.run(main_job("tunnelled")).succeed()["retries"] == 1
        space.wait_until_released()
        space.operator.stop()
    assert set(proxy.asked_for) == {("socks5", "behind.invalid")}


def test_impersonating_gives_that_users_rights(cluster, tmp_path):
    target = session.Target(str(changed_kubeconfig(cluster, tmp_path / "kubeconfig", {"as": "guest"})))
    with pytest.raises(CliError, match=r'no permission: .*User "guest" cannot get resource "pods"'):
        session.run(target, lambda each: each.client.get(PODS, "default", "any"))
