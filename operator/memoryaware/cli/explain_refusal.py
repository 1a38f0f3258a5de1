"""Why a Job lacks pods when the API server refuses them. There is no pod to explain, only the Job's Events."""

from collections.abc import Sequence
from dataclasses import replace

from memoryaware.api.base import Json
from memoryaware.api.causes import Cause, Confidence
from memoryaware.cli.explain import Finding
from memoryaware.diagnosis import Remedy, Verdict
from memoryaware.diagnosis.reading import quote, read_events
from memoryaware.diagnosis.refusals import diagnose_refusal
from memoryaware.views.batch_job import is_finished
from memoryaware.views.fields import dig, integer, mapping, text


def refusal_of(job: Json, events: Sequence[Json]) -> Finding | None:
    """None once the Job has got its pods, or no longer wants any."""
    own = read_events(events, "uid", text(job, "metadata", "uid"))
    refused = next((each for each in reversed(own) if each.reason == "FailedCreate"), None)
    if refused is None or not _lacks_pods(job):
        return None
    if any(each.reason == "SuccessfulCreate" and (each.last or 0) > (refused.last or 0) for each in own):
        return None
    message = refused.message.removeprefix("Error creating: ")
    # An Event does not have the status code.
    status = 403 if " is forbidden: " in message else 422 if " is invalid: " in message else 500
    what, advice = f"Its last pod could not be created: {quote(message, 400)}", "Kubernetes keeps trying."
    verdict = diagnose_refusal(status, message) or Verdict(
        Cause.CONFIG_ERROR, Confidence.SUSPECTED, Remedy.WAIT, what, advice
    )
    name = f"job/{text(job, 'metadata', 'name')}"
    return Finding(text(job, "metadata", "namespace"), name, replace(verdict, evidence=(str(refused),)))


def _lacks_pods(job: Json) -> bool:
    spec, status = mapping(job, "spec"), mapping(job, "status")
    active, completions = integer(status, "active") or 0, integer(spec, "completions")
    succeeded = integer(status, "succeeded") or 0
    has_work = not succeeded if completions is None else active + succeeded < completions
    is_paused = is_finished(job) or dig(spec, "suspend")
    return has_work and not is_paused and active < (integer(spec, "parallelism") or 0)
