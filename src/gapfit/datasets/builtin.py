"""What is known about the built-in data sets. Light commands import this, so it loads no table."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from gapfit.tables.settings import Codebook

SHIPPED = Path(__file__).with_name("shipped")


@dataclass(frozen=True, kw_only=True)
class Builtin(Codebook):
    about: str
    credit: str
    origin: Literal["horses", "iris", "iris_pair", "admissions"]
    group: str | None = None


def _coded(*names: str) -> dict[str, str]:
    return {str(code): name for code, name in enumerate(names, 1)}


# The files' 28 columns in order, each with the meaning of its codes.
HORSE_COLUMNS: dict[str, dict[str, str]] = {
    "surgery": _coded("yes", "no"),
    "age": {"1": "adult", "9": "young"},  # documented as 1 and 2, but the files hold 1 and 9
    "hospital_number": {},
    "rectal_temperature": {},
    "pulse": {},
    "respiratory_rate": {},
    "extremity_temperature": _coded("normal", "warm", "cool", "cold"),
    "peripheral_pulse": _coded("normal", "increased", "reduced", "absent"),
    "mucous_membranes": _coded(
        "normal pink", "bright pink", "pale pink", "pale cyanotic", "bright red", "dark cyanotic"
    ),
    "capillary_refill": _coded("under 3 s", "3 s or more", "undocumented"),
    "pain": _coded(
        "alert", "depressed", "intermittent mild", "intermittent severe", "continuous severe"
    ),
    "peristalsis": _coded("hypermotile", "normal", "hypomotile", "absent"),
    "abdominal_distension": _coded("none", "slight", "moderate", "severe"),
    "nasogastric_gas": _coded("none", "slight", "significant"),
    "nasogastric_reflux": _coded("none", "over 1 litre", "under 1 litre"),
    "reflux_ph": {},
    "feces": _coded("normal", "increased", "decreased", "absent"),
    "abdomen": _coded(
        "normal", "other", "firm feces", "distended small intestine", "distended large intestine"
    ),
    "packed_cell_volume": {},
    "total_protein": {},
    "abdominal_fluid": _coded("clear", "cloudy", "serosanguinous"),
    "abdominal_fluid_protein": {},
    "outcome": {},
    "surgical_lesion": {},
    "lesion_1": {},
    "lesion_2": {},
    "lesion_3": {},
    "pathology_data": {},
}

_HORSES = Builtin(
    about="horses with colic: which lived",
    credit="McLeish & Cecile (1989), Horse Colic, UCI Machine Learning Repository, "
    "doi 10.24432/C58W23, CC BY 4.0",
    origin="horses",
    target="outcome",
    group="hospital_number",
    hindsight=tuple(HORSE_COLUMNS)[22:],
    classes=_coded("lived", "died", "died"),
    levels={name: levels for name, levels in HORSE_COLUMNS.items() if levels},
)

_IRIS = Builtin(
    about="150 flowers of three species",
    credit="Anderson (1935) and Fisher (1936), Iris, as shipped with scikit-learn",
    origin="iris",
    target="species",
)

BUILTIN: dict[str, Builtin] = {
    "horse_colic": _HORSES,
    "horse_colic_outcomes": replace(
        _HORSES,
        about="horses with colic: which lived, died or were euthanised",
        classes=_coded("lived", "died", "euthanised"),
    ),
    "horse_colic_book": replace(
        _HORSES, about="the horses of Machine Learning in Action: codes as numbers", levels={}
    ),
    "iris": _IRIS,
    "iris_pair": replace(_IRIS, about="setosa and versicolor by their sepals", origin="iris_pair"),
    "admissions": Builtin(
        about="40 applicants: who was admitted",
        credit="A widely copied tutorial example",
        origin="admissions",
        target="admitted",
    ),
}
