"""Where the builds of native subjects lie, and the key under which the action caches them."""

import hashlib
from pathlib import Path

from compas_ci.config import load_config
from compas_ci.errors import CompasError
from compas_ci.files import cache_folder
from compas_ci.github.job import MERGE, PLAN, Job


def cache_outputs(job: Job, commit: str) -> dict[str, str]:
    """Empty if nothing is built. A build is named after all that went into it, so an older cache does no harm."""
    if job.mode == "comment" or job.shard == PLAN or (job.mode, job.shard) == ("test", MERGE):
        return {}
    try:
        subjects = load_config(Path(job.config)).subjects.values()
    except CompasError:  # The run says what is wrong with it.
        return {}
    if not any(subject.build and not subject.command for subject in subjects):
        return {}
    family = f"compas-builds-{hashlib.sha256(job.config.encode()).hexdigest()[:8]}-"
    return {"builds": str(cache_folder() / "native"), "family": family, "key": family + (job.base or commit)}
