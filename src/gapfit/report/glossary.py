"""The words of a page that need explaining, each with its plain meaning."""

from gapfit.impute.contract import in_words
from gapfit.logistic.solve import solver_module
from gapfit.metrics.performance import Performance
from gapfit.study.ranking.baselines import BOOSTING, PRIOR
from gapfit.study.records import Choice, Study
from gapfit.support.words import called

# A score's label and meaning. {} is the class that it is about.
SCORES = {
    "error_rate": ("Errors", "share of answers that are wrong"),
    "sensitivity": ("Sensitivity", "share of {} that is found"),
    "specificity": ("Specificity", "share of the other rows not mistaken for {}"),
    "ppv": ("PPV", "how often an answer of {} is right"),
    "npv": ("NPV", "how often it is right to rule out {}"),
    "balanced_accuracy": ("Balanced accuracy", "share found, as a mean over the classes"),
    "auc": ("AUC", "how often a row of {} ranks above another row; 0.5 is guessing"),
    "log_loss": ("Log loss", "a charge for being confidently wrong; lower is better"),
    "brier": ("Brier score", "squared error of the probabilities; lower is better"),
    "observed_rate": ("Observed rate", "share of rows that are {}"),
    "expected_rate": ("Expected rate", "share that the model expects to be {}"),
    "positive_rate": ("Positive decisions", "share that it answers {} for"),
    "calibration_intercept": (
        "Calibration intercept",
        "0 is right; below 0, risks of {} are too high",
    ),
    "calibration_slope": ("Calibration slope", "1 is right; below 1, risks are too extreme"),
}
# These are of one class, even among many.
OF_ONE_CLASS = ("observed_rate", "expected_rate", "positive_rate", "calibration_intercept")

FORMS = {
    "linear": "each number pushes the risk one way, at a steady pace",
    "curves": "each number gets a curve of its own, and a few pairs of columns act together",
}
BASELINES = {
    PRIOR: "use no column, and give every row the usual share of each class",
    BOOSTING: "a flexible model of many decision trees, which is hard to read",
}


def score(name: str, found: Performance) -> tuple[str, str]:
    label, meaning = SCORES[name]
    is_named = len(found.counts) == 2 or name in OF_ONE_CLASS
    subject = called(found.schema.classes[found.focus], "class") if is_named else "a class"
    return label, meaning.format(subject)


def held_out(study: Study) -> str:
    return "later rows" if study.cv.is_forward else "held-out rows"


def strategies(study: Study, choice: Choice) -> dict[str, str]:
    """The parts of the names in the comparison."""
    compared = [contrast.candidate for contrast in choice.strategies if contrast.candidate]
    words = {}
    if study.has_gaps:
        words = {own.method: in_words(own.method, study.settings.impute) for own in compared}
        if any(own.indicator for own in compared):
            words["indicators"] = "also tell the model which cells were missing"
    words |= {form: FORMS[form] for form in FORMS if form in {own.form for own in compared}}
    if study.has_gaps:
        words.pop("linear", None)  # a strategy's name leaves it unsaid
    return words | {c.name: BASELINES.get(c.name, "your own model") for c in choice.baselines}


def solvers(choice: Choice) -> dict[str, str]:
    names = (trial.candidate.solver for trial in choice.solvers)
    return {name: solver_module(name).IN_WORDS for name in names}
