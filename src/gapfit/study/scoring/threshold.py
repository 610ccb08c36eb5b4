"""The one setting of a saved model that can still be changed."""

from collections.abc import Sequence

from gapfit.study.settings import Settings
from gapfit.support.errors import InputError

THRESHOLD_KEYS = ("evaluate.threshold", "evaluate.miss_cost")


def asked_threshold(settings: Settings, given: Sequence[str]) -> float | None:
    """`given` are the keys that the user set. Any that would need a new fit is refused."""
    if fixed := [key for key in given if not key.startswith("data.") and key not in THRESHOLD_KEYS]:
        raise InputError(
            f"{fixed[0]} was fixed when the model was fitted. Set it in a new study; a saved model "
            f"takes only the data keys, {' and '.join(THRESHOLD_KEYS)}."
        )
    is_asked = "evaluate.threshold" in given or settings.evaluate.miss_cost
    return settings.evaluate.cutoff if is_asked else None
