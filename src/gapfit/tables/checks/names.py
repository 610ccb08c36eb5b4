"""What a column's name suggests. It may add suspicion; the cells must bear it out."""

import re

_IDENTIFIER = re.compile(r"(.* )?(id|uid|uuid|guid|mrn|ssn|identifier)|id (no|number|code)")
_PERSON = re.compile(
    r"(patient|subject|participant|person|customer|user) ?(id|no|nr|nbr|num|number)?"
)
_PLACE = re.compile(
    r"(.* )?(store|shop|branch|site|clinic|hospital|ward|region|city|product|type) id"
)


def says_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(_words(name))) or says_person(name)


def says_person(name: str) -> bool:
    return bool(_PERSON.fullmatch(_words(name)))


def says_place(name: str) -> bool:
    return bool(_PLACE.fullmatch(_words(name)))


def says_date(name: str) -> bool:
    return not {"date", "timestamp"}.isdisjoint(_words(name).split())


def says_birth(name: str) -> bool:
    return bool(re.search(r"birth|\bdob\b|\bborn\b", _words(name)))


def _words(name: str) -> str:
    """PatientID and patient_id as "patient id". Chinese has no spaces, so 患者ID is split too."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[\u2e80-\ud7ff])(?=[A-Za-z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced)).lower()
