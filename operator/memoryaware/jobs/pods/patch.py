"""Changes to pods that exist: their size, and our labels and annotations."""

from memoryaware.api import names
from memoryaware.api.size import resize_patch
from memoryaware.jobs.actions import PatchMetadata, Resize
from memoryaware.jobs.context import Context
from memoryaware.jobs.observe.classify import Pods
from memoryaware.jobs.rules.in_place import InPlace
from memoryaware.views.job_pod import identity_labels


def resizes(in_place: InPlace) -> list[Resize]:
    return [Resize(view, resize_patch(view.size, size)) for view, size in in_place.resizes.items()]


def metadata_patches(context: Context, pods: Pods, in_place: InPlace) -> list[PatchMetadata]:
    job = context.job
    relabelled = (
        PatchMetadata(view, {"labels": identity_labels(job.name, job.uid, view.index, view.attempt)})
        for view in pods.current.values()
        if not view.labelled
    )
    relisted = (
        PatchMetadata(view, {"annotations": {names.GROWABLE_ANNOTATION: containers}})
        for view, containers in in_place.growable.items()
    )
    return [*relabelled, *relisted]
