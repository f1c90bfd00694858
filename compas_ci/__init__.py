"""Feature-focused fuzzing for every pull request.

The names in `__all__` are the public API (see docs/api.md). Every submodule is private.
"""

from typing import TYPE_CHECKING, Any

from compas_ci.version import __version__ as __version__

__all__ = [
    "CompasError",
    "Sample",
    "build_maps",
    "bundled_harness",
    "for_inputs",
    "generate",
    "list_features",
    "result_digest",
    "run",
    "select",
]

if TYPE_CHECKING:
    from compas_ci.api import (
        CompasError,
        Sample,
        build_maps,
        bundled_harness,
        for_inputs,
        generate,
        list_features,
        result_digest,
        run,
        select,
    )


def __getattr__(name: str) -> Any:
    # Loaded on first use: pytest imports this package for every test run, through the plugin.
    if name not in __all__:
        raise AttributeError(f"module 'compas_ci' has no attribute {name!r}")
    from compas_ci import api

    return getattr(api, name)
