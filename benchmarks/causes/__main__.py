"""Run with `PYTHONPATH=benchmarks python -m causes`."""

import time
from pathlib import Path
from tempfile import NamedTemporaryFile

import yaml

from memoryaware.cli.errors import CliError
from memoryaware.cli.explain import explain_files
from memoryaware.diagnosis import Evidence, diagnose
from memoryaware.diagnosis.log_search import plain_text_of
from memoryaware.diagnosis.log_tail import MAX_LOG
from memoryaware.diagnosis.signatures import CATALOGUE

REPORTS = yaml.safe_load((Path(__file__).parent / "reports.yaml").read_text())
SIZES = (2 * 1024, 16 * 1024, 64 * 1024, MAX_LOG)


def verdict_on(log, code=1, limit="2Gi", gpu=0):
    status = {"name": "main", "state": {"terminated": {"exitCode": code, "reason": "Error"}}}
    container = {"name": "main", "resources": {"limits": {"memory": limit, "nvidia.com/gpu": str(gpu)}}}
    pod = {"spec": {"containers": [container]}, "status": {"phase": "Failed", "containerStatuses": [status]}}
    return diagnose(Evidence(pod, 0, logs={"main": log}))


def described(report):
    """A report's `describe` text as it was pasted, or its pod `status` and `events` as YAML."""
    if "describe" in report:
        return report["describe"]
    status = report.get("status", {"phase": "Pending"})
    container = {"name": "main", "resources": {"limits": {"memory": report.get("limit", "2Gi")}}}
    pod = {"kind": "Pod", "metadata": {"name": "job"}, "spec": {"containers": [container]}, "status": status}
    events = [{"kind": "Event", "reason": reason, "message": message} for reason, message in report.get("events", [])]
    return yaml.safe_dump_all({"apiVersion": "v1", **each} for each in (pod, *events))


def answer(report):
    if "log" in report:
        return verdict_on(report["log"], **{key: report[key] for key in ("code", "limit", "gpu") if key in report})
    with NamedTemporaryFile("w") as file:
        file.write(described(report))
        file.flush()
        try:
            return explain_files([file.name])[0].verdict
        except CliError:
            return None


def accuracy(reports=REPORTS):
    right = grown = certain = grown_with_certainty = 0
    for report in reports:
        verdict = answer(report)
        cause, helps = (verdict.cause, verdict.more_memory_helps) if verdict else ("not read", False)
        if cause in report["cause"].split("|") and helps == report["helps"]:
            right += 1
        else:
            in_vain, is_certain = helps and not report["helps"], bool(verdict) and verdict.confidence == "Confirmed"
            grown, certain = grown + in_vain, certain + is_certain
            grown_with_certainty += in_vain and is_certain
            print(f"wrong: {report['from']}: {cause}, Confirmed: {is_certain}, more memory helps: {helps}")
    print(f"{right} of {len(reports)} reports right; {certain} Confirmed and wrong")
    print(f"{grown} advised more memory where it cannot help, {grown_with_certainty} of them Confirmed\n")


def repeating_units():
    """Logs are made by repeating each of these. The last holds every pattern's plain text, so that all of them run."""
    cues = sorted({plain_text_of(pattern) for each in CATALOGUE for pattern in each.wordings})
    return {
        "ordinary lines": "2026-03-02 10:00:00 INFO step 12 of the pipeline finished in 0.3 s\n",
        "stack frames": "\tat org.example.Step.run(Step.java:12)\n",
        "progress bar": "\r45% done",
        "empty lines": "\n",
        "near misses": "expected failed to allocate 1 cannot worker exit return executor 1 " * 25 + "\n",
        "every cue": "".join(f"{'~'.join(cues[start : start + 100])}\n" for start in range(0, len(cues), 100)),
    }


def cost():
    print("| CPU milliseconds for one verdict | " + " | ".join(f"{size // 1024} KiB" for size in SIZES) + " |")
    print("| --- " * (len(SIZES) + 1) + "|")
    for name, unit in repeating_units().items():
        cells = []
        for size in SIZES:
            log = (unit * (size // len(unit) + 1))[:size]
            verdict_on(log)  # compiles the patterns that it needs
            began = time.process_time()
            verdict_on(log)
            cells.append(f"{(time.process_time() - began) * 1000:.1f}")
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    accuracy()
    cost()
