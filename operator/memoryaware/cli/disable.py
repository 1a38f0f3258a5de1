"""`disable`: takes a namespace out of every policy, and tells of the Jobs that still need the operator."""

import asyncio

from memoryaware.api import names
from memoryaware.api.base import Json
from memoryaware.api.policy import Mode
from memoryaware.cli.default_policy import read_default_policies
from memoryaware.cli.enable import label_of, list_policies, set_label, webhook_answers, write_policy
from memoryaware.cli.session import Session, if_allowed
from memoryaware.cli.terminal import note
from memoryaware.cluster.errors import ApiError
from memoryaware.cluster.resources import BATCH_JOBS, POLICIES
from memoryaware.views.batch_job import is_finished, is_ours

_NAMES_SHOWN = 10
# For the operator to see that the namespace's own policies have gone.
_PATIENCE = (0.1, 0.2, 0.4, 0.8)
_AS_WRITTEN = "from now on, new work runs as written"


async def disable(session: Session, dry_run: bool) -> None:
    policies, label = await list_policies(session), await label_of(session)
    defaults = await if_allowed(read_default_policies(session.client))
    is_covered = any(each.covers(session.namespace, label or "") for each in defaults or ())
    if not dry_run:
        if is_covered:
            # First, so that the default policy never applies in between.
            await set_label(session, names.ADMISSION_DISABLED)
        for policy in policies:
            await _delete(session, policy)
        is_covered = is_covered or (defaults is None and await _is_still_assisted(session))
    removed = [f"{names.POLICY_KIND} {_listed(policies)}"] if policies else []
    if is_covered:
        await _opt_out(session, removed, dry_run)
    else:
        await _remove_label(session, removed, label == names.ADMISSION_ENABLED, dry_run)
    # Listed last, so that a Job that was taken over a moment ago is among them.
    jobs = await if_allowed(_unfinished_managed_jobs(session))
    if jobs is None:
        note("note: You may not list Jobs here. Any that a policy took over still need the operator until they end.")
    elif jobs:
        count = "1 managed Job is" if len(jobs) == 1 else f"{len(jobs)} managed Jobs are"
        print(f"{count} still running, so keep the operator installed for now: {_listed(jobs)}.")


async def _is_still_assisted(session: Session) -> bool:
    """For a user who may not read the default policy. The webhook answers a dry run only under some policy."""
    for pause in _PATIENCE:
        await asyncio.sleep(pause)
        if not await webhook_answers(session):
            return False
    return True


async def _opt_out(session: Session, removed: list[str], dry_run: bool) -> None:
    namespace, label = session.namespace, f"{names.ADMISSION_LABEL}={names.ADMISSION_DISABLED}"
    if removed:
        print(f'{"Would remove" if dry_run else "Removed"} {removed[0]} from namespace "{namespace}".')
    if dry_run:
        print(f'Would label namespace "{namespace}" {label}, which takes it out of the default policy.')
    elif await set_label(session, names.ADMISSION_DISABLED):
        print(f'Labelled namespace "{namespace}" {label}, which takes it out of the default policy: {_AS_WRITTEN}.')
    else:
        await write_policy(session, {"mode": Mode.OBSERVE.value}, exists=False, dry_run=False)
        print(f'Namespace "{namespace}" has a policy in mode Observe in place of the default policy: {_AS_WRITTEN}.')
        note(
            "note: You may not change the namespace's labels. To be left out altogether, have an administrator run "
            f"kubectl maj disable -n {namespace}"
        )


async def _remove_label(session: Session, removed: list[str], labelled: bool, dry_run: bool) -> None:
    namespace = session.namespace
    label_stays = labelled and not dry_run and not await set_label(session, "")
    removed = [*removed, "the admission label"] if labelled and not label_stays else removed
    if not removed:
        print(f'Namespace "{namespace}" has no policy: new work runs as written.')
    elif dry_run:
        print(f'Would remove {" and ".join(removed)} from namespace "{namespace}".')
    else:
        print(f'Removed {" and ".join(removed)} from namespace "{namespace}": {_AS_WRITTEN}.')
    if label_stays:
        note(
            "note: You may not change the namespace's labels. With no policy the label changes no pod; an "
            f"administrator can remove it with kubectl label namespace {namespace} {names.ADMISSION_LABEL}-"
        )


async def _delete(session: Session, policy: Json) -> None:
    try:
        await session.client.delete(POLICIES, session.namespace, policy["metadata"]["name"], {})
    except ApiError as error:
        if error.status != 404:
            raise


async def _unfinished_managed_jobs(session: Session) -> list[Json]:
    jobs = session.client.items(BATCH_JOBS, session.namespace, names.POLICY_LABEL)
    return [job async for job in jobs if is_ours(job) and not is_finished(job)]


def _listed(objects: list[Json]) -> str:
    shown = ", ".join(f'"{each["metadata"]["name"]}"' for each in objects[:_NAMES_SHOWN])
    return shown + (f" and {len(objects) - _NAMES_SHOWN} more" if len(objects) > _NAMES_SHOWN else "")
