"""The things that a study compares."""

from dataclasses import dataclass, replace
from itertools import product

from gapfit.impute.settings import simplicity
from gapfit.logistic.settings import FORMS
from gapfit.study.settings import Settings


@dataclass(frozen=True)
class Candidate:
    method: str
    indicator: bool
    solver: str
    form: str = "linear"

    @property
    def treatment(self) -> str:
        """What it does about gaps."""
        return self.method + (" + indicators" if self.indicator else "")

    @property
    def strategy(self) -> str:
        """Its name without the solver, which changes the way to the optimum but not its place."""
        return self.treatment + ("" if self.form == "linear" else f" + {self.form}")

    @property
    def name(self) -> str:
        return f"{self.strategy} {self.solver}"

    @property
    def complexity(self) -> tuple[int, ...]:
        """Sorts the simplest first."""
        return FORMS.index(self.form), self.indicator, simplicity(self.method)

    @property
    def cells(self) -> dict[str, str | bool]:
        """The leaderboard's first columns."""
        return {
            "impute": self.method,
            "indicator": self.indicator,
            "solver": self.solver,
            "form": self.form,
        }

    def alone_in(self, settings: Settings) -> Settings:
        return replace(
            settings,
            impute=replace(settings.impute, method=(self.method,), indicator=(self.indicator,)),
            train=replace(settings.train, solver=(self.solver,), form=(self.form,)),
        )


# The keys whose lists multiply into a study's candidates, in the order of the fields.
CANDIDATE_KEYS = ("impute.method", "impute.indicator", "train.solver", "train.form")


def candidates(settings: Settings) -> list[Candidate]:
    values = settings.flat()
    return [Candidate(*choices) for choices in product(*(values[key] for key in CANDIDATE_KEYS))]
