"""What to say of an exported score of points."""

from gapfit.export.points import Points


def rounding_cost(points: Points) -> str:
    return (
        f"Bands and whole points lose about {max(points.auc_of_model - points.auc, 0):.3f} of the "
        f"model's AUC, and a risk is on average {100 * points.error:.1f} percentage points from "
        "the model's. Both figures come from rows simulated to resemble the training table."
    )
