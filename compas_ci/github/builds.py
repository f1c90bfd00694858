"""What the action caches between runs, and under which key: native builds, or else the traces of a refresh."""

import hashlib
from pathlib import Path

from compas_ci.config import load_config
from compas_ci.errors import CompasError
from compas_ci.files import cache_folder
from compas_ci.github.job import MERGE, PLAN, Job


def cache_outputs(job: Job, commit: str) -> dict[str, str]:
    """Empty if there is nothing. Each file is named after all that went into it, so an older cache does no harm."""
    if job.mode == "comment" or job.shard == PLAN or (job.mode, job.shard) == ("test", MERGE):
        return {}
    try:
        subjects = load_config(Path(job.config)).subjects.values()
    except CompasError:  # The run says what is wrong with it.
        return {}
    is_native = any(subject.build and not subject.command for subject in subjects)
    if not is_native and (job.mode != "refresh" or job.shard):
        return {}
    kind, folder = ("builds", "native") if is_native else ("traces", "traces")
    family = f"compas-{kind}-{hashlib.sha256(job.config.encode()).hexdigest()[:8]}-"
    return {"builds": str(cache_folder() / folder), "family": family, "key": family + (job.base or commit)}
