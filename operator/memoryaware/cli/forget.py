"""`forget`: one workload starts as written again."""

from difflib import get_close_matches

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.text import clean
from memoryaware.cli.errors import CliError
from memoryaware.cli.session import Session
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import PROFILES
from memoryaware.memory.profiles import DamagedProfile, read_profile
from memoryaware.policies.record import without_lessons
from memoryaware.views.fields import text

_TRIES = 8


async def forget(session: Session, workload: str, dry_run: bool) -> None:
    name, shown = await _profile_of(session, workload), clean(workload)
    for _ in range(_TRIES):
        body = await session.client.get(PROFILES, session.namespace, name)
        if body is None or await _reset(session, body, dry_run):
            did = "Would forget" if dry_run else "Forgot"
            print(f"{did} the sizes of {shown}: its next pods start as written, and the report keeps its history.")
            return
    raise CliError(f"the profile of {shown} keeps changing, since its pods are ending: try again when the run is over")


async def _profile_of(session: Session, workload: str) -> str:
    await session.check_installed()
    workloads = []
    async for body in session.client.items(PROFILES, session.namespace):
        name = text(body, "metadata", "name")
        workloads.append(text(body, "status", "activity", "workload") or name)
        if workload in (name, workloads[-1]):
            return name
    similar = [each for each in workloads if each.endswith(f"/{workload}")] or get_close_matches(
        workload[:253], workloads
    )
    hint = f"did you mean {similar[0]}?" if similar else "kubectl maj report lists the workloads"
    raise CliError(f'no workload "{workload[:200]}" has a profile in namespace "{session.namespace}": {hint}')


async def _reset(session: Session, body: Json, dry_run: bool) -> bool:
    """False if the operator wrote to it meanwhile."""
    try:
        status = without_lessons(read_profile(body.get("status"))).to_json()
    except DamagedProfile as error:
        command = f"kubectl delete memoryprofile -n {session.namespace} {body['metadata']['name']}"
        raise CliError(f"its {names.PROFILE_KIND} cannot be read ({error}); to start afresh, run {command}") from error
    try:
        if not dry_run:
            await session.client.replace(PROFILES, body | {"status": status})
    except ApiError as error:
        if error.status != 409:
            raise
        return False
    return True
