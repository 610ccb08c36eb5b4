"""The target column as classes, in the training table and in the test table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from gapfit.support.arrays import Ints
from gapfit.support.errors import InputError, suggest
from gapfit.support.keys import override
from gapfit.support.words import counted, quoted, quoted_list
from gapfit.tables.cells.spelling import is_plain_number, level_key
from gapfit.tables.columns.values import Categories, to_levels
from gapfit.tables.limits import MOST_CLASSES
from gapfit.tables.read.gap_codes import as_missing, codes_by_column, entries
from gapfit.tables.read.raw import Raw
from gapfit.tables.settings import DataSettings
from gapfit.tables.table import Schema

ClassType = Literal["text", "integer", "float", "boolean"]

_NO_AND_YES = {
    *(("0", "1"), ("-1", "1"), ("no", "yes"), ("n", "y")),
    *(("false", "true"), ("f", "t"), ("negative", "positive")),
}


@dataclass(frozen=True)
class Target:
    classes: tuple[str, ...]
    positive: int
    class_type: ClassType
    class_of: dict[str, int]  # by the level_key of a cell
    spellings: frozenset[str]  # as the training table has them
    gap_codes: tuple[str, ...]
    names: Mapping[str, str] = field(default_factory=dict)  # the class of a built-in set's codes


def with_class_names(raw: Raw, place: int, names: Mapping[str, str]) -> Raw:
    """With a built-in set's class names in place of its codes."""
    if not names:
        return raw
    text = raw.text(place)
    words = [names.get(level_key(word), word) for word in text.words]
    return raw.with_fields(cells={place: replace(text, words=words)})


def find_classes(raw: Raw, place: int, settings: DataSettings) -> tuple[Raw, Target]:
    """The rows that have a class, and the classes. Without data.positive, see `usual_positive`."""
    raw, gap_codes = _spare_classes(raw, place, settings)
    levels = to_levels(raw, place, gap_codes)
    where = f"{raw.source}, column {quoted(raw.names[place])}"
    if len(levels.keys) < 2:
        holds = f"only the class {quoted(levels.names[0])}" if levels.keys else "no value"
        remedy = "Choose another target, or add rows of another class."
        if levels.keys and (blanks := int((levels.codes < 0).sum())):
            holds += f" and {counted(blanks, 'gap')}"
            remedy = "If a blank means the other class, write that class in those cells."
        raise InputError(
            f"{where}: the target holds {holds}, but there must be two classes to tell apart. "
            + remedy
        )
    classes, class_type = tuple(levels.names), _class_type(levels.keys)
    index, positive = np.arange(len(classes)), 1
    if settings.positive is not None:
        if level_key(settings.positive) not in levels.keys:
            raise InputError(
                f"{where}: no row has the class {quoted(settings.positive)} (data.positive). "
                f"{suggest(settings.positive, classes)}"
            )
        positive = levels.keys.index(level_key(settings.positive))
        if len(classes) > 2:
            name = classes[positive]
            classes, class_type = tuple(sorted([name, f"not {name}"], key=str.casefold)), "text"
            index = np.where(index == positive, classes.index(name), 1 - classes.index(name))
            positive = classes.index(name)
    if len(classes) > 2:
        _check_countable(where, levels)
    _check_single_rows(raw, place, levels, index, settings)
    if levels.merged:
        raw = raw.noting(
            f"Merged spellings of a class: {' as '.join(map(quoted, levels.merged[0]))}.",
            "They differ only in letter case, Unicode form or a final full stop.",
            "Rename them if they are different classes.",
            kind="column",
        )
    class_of = dict(zip(levels.keys, index.tolist(), strict=True))
    target = Target(classes, positive, class_type, class_of, frozenset(levels.names), gap_codes)
    return labelled(raw, place, target, settings), target


def usual_positive(target: Target, raw: Raw) -> int:
    """Of a pair like 0 and 1, or no and yes, the second; of any other, the rarer."""
    if len(target.classes) != 2 or tuple(map(level_key, target.classes)) in _NO_AND_YES:
        return 1
    assert raw.labels is not None
    first, second = np.bincount(raw.labels, raw.weights)
    return int(second <= first)


def target_of(schema: Schema) -> Target:
    """The training table's target, as far as a saved model knows it."""
    class_of = {level_key(name): index for index, name in enumerate(schema.classes)}
    rest = f"not {schema.classes[schema.positive]}"
    if rest in schema.classes:
        class_of = dict.fromkeys(schema.target_words, schema.classes.index(rest)) | class_of
    class_of |= zip(schema.target_words, schema.word_classes, strict=False)
    spellings = frozenset({*schema.classes, *schema.target_words})
    return Target(schema.classes, schema.positive, schema.class_type, class_of, spellings, ())


def _spare_classes(raw: Raw, place: int, settings: DataSettings) -> tuple[Raw, tuple[str, ...]]:
    """The gap codes that hold for the target: those given for it, and the likes of 999 or -9.

    data.missing=[0] is meant for measurements, and must not delete the class 0.
    """
    if not (codes := codes_by_column(raw, settings.missing)[place]):
        return raw, ()
    keys = to_levels(raw, place, ()).keys
    general = set(entries(settings.missing)) & set(codes)
    others = [key for key in keys if key not in set(map(level_key, codes))]
    largest = max((abs(float(key)) for key in others if is_plain_number(key)), default=0)

    def could_be_a_class(code: str) -> bool:
        """Classes are small numbers like the others. Codes lie far above them, or at −7 to −9."""
        return len(others) < 2 or not is_plain_number(code) or -7 < float(code) < 10 + 5 * largest

    spared = [
        code
        for code in codes
        if code in general and codes.count(code) == 1 and level_key(code) in keys
        if could_be_a_class(code)
    ]
    if spared:
        raw = raw.noting(
            f"Kept {quoted_list(spared)} as a class of the target, though it is in data.missing.",
            "A code that is meant for the predictors must not delete a class.",
            f"If it means no class, set {as_missing(settings, spared, raw.names[place])}.",
            kind="spared_class",
        )
    return raw, tuple(code for code in codes if code not in spared)


def labelled(raw: Raw, place: int, target: Target, settings: DataSettings) -> Raw:
    """The rows that have a class, with their labels."""
    levels = to_levels(raw, place, target.gap_codes)
    for level, (key, name) in enumerate(zip(levels.keys, levels.names, strict=True)):
        if key not in target.class_of:
            raise InputError(
                f"{raw.place(levels.first_row(level), place)}: {quoted(name)} is not "
                f"among the training table's classes, {quoted_list(sorted(target.spellings))}. Fix "
                f"it, or leave its rows out with {as_missing(settings, [name], settings.target)}."
            )
    if respelled := [name for name in levels.names if name not in target.spellings]:
        raw = raw.noting(
            f"Matched the labels {quoted_list(respelled)} to the training table's classes.",
            "They differ only in letter case, spacing or a final full stop.",
            "Rename them if they are different classes.",
        )
    has_label = levels.codes >= 0
    if not has_label.any():
        raise InputError(
            f"{raw.source} has no row with a value in {quoted(raw.names[place])}, so nothing can "
            "be scored against it. For rows without a target, use gapfit predict."
        )
    if not has_label.all():
        coded = f" or {quoted_list(target.gap_codes)}" if target.gap_codes else ""
        raw = raw.noting(
            f"Left out {counted(int((~has_label).sum()), 'row')} with a gap{coded} in the target.",
            "A row without a class can be neither learnt from nor scored.",
            "Use gapfit predict to classify such rows.",
            kind="rows",
            rows=int((~has_label).sum()),
        )
        raw = raw.take(has_label)
    classes = np.array([target.class_of[key] for key in levels.keys], np.int64)
    return replace(raw, labels=classes[levels.codes[has_label]])


def _class_type(keys: list[str]) -> ClassType:
    if keys == ["false", "true"]:
        return "boolean"
    if not all(is_plain_number(key) and abs(float(key)) < 2**63 for key in keys):
        return "text"
    return "integer" if all(key.lstrip("-").isdigit() for key in keys) else "float"


def _check_countable(where: str, levels: Categories) -> None:
    count, kind = len(levels.keys), _class_type(levels.keys)
    is_thin = count > 10 and np.median(levels.counts) < 5
    if kind != "text" and (is_thin or count > (10 if kind == "float" else MOST_CLASSES)):
        raise InputError(
            f"{where}: the target holds {count:,} different numbers, so it looks continuous, but "
            "gapfit predicts classes. Choose another target, or cut this one into a few ranges."
        )
    if count > MOST_CLASSES or (is_thin and np.median(levels.counts) == 1):
        raise InputError(
            f"{where}: the target holds {count:,} different values in {levels.counts.sum():,} "
            f"rows, but classes must repeat, and the limit is {MOST_CLASSES}. Choose another "
            "target, or merge its classes."
        )


def _check_single_rows(
    raw: Raw, place: int, levels: Categories, index: Ints, settings: DataSettings
) -> None:
    sizes = np.bincount(index, levels.counts)
    single = np.flatnonzero(sizes[index] == 1)
    if not len(single):
        return
    names = [levels.names[level] for level in single]
    remedy = "Fix the cell if it is a slip, or add rows"
    if (sizes > 1).sum() >= 2:
        largest = levels.names[levels.counts.argmax()]
        remedy = (
            f"Fix it if it is a slip, or leave such rows out with "
            f"{as_missing(settings, names, raw.names[place])}, or tell one class from the rest, as "
            f"with {override('data.positive', largest)}"
        )
    others = f" (and so for {quoted_list(names[1:])})" if names[1:] else ""
    raise InputError(
        f"{raw.place(levels.first_row(single[0]), place)}: no other row has the class "
        f"{quoted(names[0])}{others}, so it cannot be both learnt and scored. {remedy}."
    )
