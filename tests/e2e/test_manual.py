"""The manual's manifests and its blocks of kubectl commands, on a cluster that has what they name."""

import os
import shlex
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from memoryaware.cli.main import cli
from support.manifests import as_batch_job, job
from support.manual import PAGES, block_commands, blocks_of, yaml_of
from support.running import ROOT
from testbed import wait_for
from testbed.commands import run

# A command with one of these words is only parsed, by test_manual.py in the folder above.
NOT_RUN = {
    "--prometheus": "test_savings.py has a Prometheus",
    "port-forward": "the same",
    "memory-aware-jobs": "it acts on a release, as test_install.py does",
    "completion": "it writes into the home folder",
}
SCRIPT = """case $MEMORYAWARE_TASK in
liver-01) exec hog 40 >/dev/null;;
liver-02) echo No space left on device; exit 1;;
esac"""


def test_complete_manifests_pass_a_strict_dry_run(space):
    complete = [each for page in PAGES for each in yaml_of(page) if "name" in each.get("metadata", ())]
    assert complete
    for each in complete:
        each["metadata"].pop("namespace", None)
    space.kubectl("create", "--dry-run=server", "--validate=strict", "-f", "-", input=yaml.safe_dump_all(complete))


@pytest.fixture
def shell(own_space, tmp_path, monkeypatch):
    """Runs a command in a folder and a namespace that hold the files, the job `align` and the CronJob `nightly`."""
    space = own_space()
    folder = tmp_path / "home"
    folder.mkdir()
    (folder / "examples").symlink_to(ROOT / "examples")
    config = yaml.safe_load(space.cluster.kubeconfig.read_text())
    config["contexts"][0]["context"]["namespace"] = space.name
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    env = space.cluster.env | {"KUBECONFIG": str(tmp_path / "kubeconfig")}
    monkeypatch.chdir(folder)

    def execute(words, piped=""):
        words = [meanings.get(word, word) for word in words]
        if words[1] != "maj":
            return run(*words, input=piped, env=env).stdout
        # In this process, which saves a second each time. test_cli.py runs the plugin through kubectl.
        runner = CliRunner(env=dict.fromkeys(os.environ) | env, catch_exceptions=False)
        result = runner.invoke(cli, words[2:], input=piped, standalone_mode=False)
        assert result.exit_code == 0 or (result.exit_code == 1 and {"--watch", "check"} & {*words}), result.output
        return result.stdout

    meanings = {"team-a": space.name, "research": space.name}
    execute(["kubectl", "maj", "enable", "--mode=observe"])
    nightly = as_batch_job(job("exec hog 40 >/dev/null", backoffLimit=0))
    spec = {"schedule": "0 3 * * *", "suspend": True, "jobTemplate": {"spec": nightly["spec"]}}
    space.create({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "nightly"}, "spec": spec})
    space.kubectl("create", "job", "last-night", "--from=cronjob/nightly")

    template = job(SCRIPT, name="align", cap="32Mi", backoffLimitPerIndex=0)
    template["spec"]["memory"]["profile"] = "align"
    tasks = [{"name": f"liver-0{number}"} for number in (1, 2)]
    align = space.run({**template, "spec": {**template["spec"], "tasks": tasks, "parallelism": 2}}, unique=False)
    align.fail()
    wait_for(lambda: len(space.api.get(space.path("memoryaware.dev/v1alpha1", "MemoryProfile"))["items"]) >= 2)
    managed = as_batch_job(job("true"), adopted=True)
    handed_over = {"metadata": {"annotations": managed["metadata"]["annotations"]}, "spec": managed["spec"]}
    handed_over["spec"].pop("template")
    space.api.patch(space.path("batch/v1", "CronJob", "nightly"), {"spec": {"jobTemplate": handed_over}})
    pod = align.pods()[0]["metadata"]["name"]
    meanings |= {"POD": pod, "align-7-x2k4p": pod}

    sheets = {text.startswith("process,"): text for page in PAGES for _, text in blocks_of(page, "csv")}
    files = {
        "job.yaml": yaml.safe_dump(as_batch_job(job("true"), adopted=True)),
        "mended.yaml": yaml.safe_dump(job("true")),
        "samples.csv": sheets[False],
        "trace.txt": "name\tcpus\tmemory\tpeak_rss\trealtime\nALIGN (a)\t2\t8 GB\t1 GB\t10m\n",
        "described.txt": space.kubectl("describe", "pod", pod).stdout,
        "align.log": "MemoryError\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    return execute


@pytest.mark.kubernetes(32)
def test_kubectl_commands_run_as_printed(shell):
    for page in PAGES:
        printed = None
        for command in block_commands(page):
            is_run = command.words[0] == "kubectl" and not NOT_RUN.keys() & {*command.words}
            if not is_run or (command.piped and printed is None):
                printed = None
                continue
            if "enable" in command.words:  # it keeps the mode, and this operator has no webhook
                shell(["kubectl", "maj", "enable", "--mode=observe"])
            print(f"{page.name}: {shlex.join(command.words)}")
            printed = shell(command.words, printed if command.piped else "")
            if command.output:
                Path(command.output).write_text(printed)
            if "retry" in command.words:  # the next example makes the same name
                shell(["kubectl", "delete", "maj", "align-retry-1", "--wait=false"])
