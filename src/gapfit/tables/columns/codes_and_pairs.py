"""Columns that only look like numbers or words: codes such as 01001 and 1,3, and pairs (120/80)."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, compress

from gapfit.support.keys import override
from gapfit.support.words import quoted, quoted_list
from gapfit.tables.cells.numbers import UNIT, are_answers, are_dotted_codes, are_padded_codes
from gapfit.tables.cells.spelling import GAPS, NUMERIC_GAPS, is_plain_number, matches, tidy_all
from gapfit.tables.cells.text import Text
from gapfit.tables.cells.words import FEW_NUMBERS
from gapfit.tables.columns.values import gap_mask
from gapfit.tables.read.gap_codes import as_missing, codes_by_column, entries
from gapfit.tables.read.raw import Field, Raw, half_names
from gapfit.tables.settings import DataSettings

_NUMBER = r"\d{1,3}(?:[.,]\d+)?"
_PAIR = re.compile(rf"({_NUMBER}|[-?]) ?/ ?({_NUMBER}|[-?])(?: ?(?:{UNIT.pattern}))?")
_MONTH = re.compile(r"(^|/)0\d(/|$)")  # as in 03/21
_MOST_JUDGED = 500  # of a column's distinct words


def with_codes(raw: Raw, settings: DataSettings) -> Raw:
    """With the columns of codes declared to be categories, whose levels are as they are written."""
    spared, coded = _places(raw, settings.target, *settings.numeric), {}
    for place, gap_codes in enumerate(codes_by_column(raw, settings.missing)):
        if isinstance(text := raw.columns[place], Text) and place not in spared:
            words = _values(text, gap_codes)
            may_be_decimals = raw.decimal == "," and all(word.count(",") < 2 for word in words)
            is_padded = are_padded_codes(words) and not _is_often_zero(text)
            if is_padded or are_dotted_codes(words) or (are_answers(words) and not may_be_decimals):
                coded[place] = replace(text, declared=frozenset(words))
    raw = raw.with_fields(cells=coded, is_categorical=dict.fromkeys(coded, True))
    return _with_real_words(raw, settings)


def _with_real_words(raw: Raw, settings: DataSettings) -> Raw:
    """NA among words is a level if the file writes its gaps otherwise, or the user says so."""
    real = codes_by_column(raw, settings.not_missing, "data.not_missing")
    texts = {p: own for p, own in enumerate(raw.columns) if isinstance(own, Text)}
    if not (holders := [p for p, own in texts.items() if "NA" in own.words]) and not any(real):
        return raw
    wordy = [p for p in holders if not any(map(is_plain_number, texts[p].words))]
    # R writes NA for every gap but leaves empty text empty, so only numbers show the file's way.
    gap_words = raw.origin.gap_words
    has_other_gaps = bool(gap_words) and "NA" not in gap_words and wordy == holders
    declared = codes_by_column(raw, settings.missing)
    for place, text in texts.items():
        words = GAPS.intersection(real[place]) - {""}
        if (
            has_other_gaps
            and place in wordy
            and "NA" not in (*words, *declared[place], *text.declared)
        ):
            words |= {"NA"}
            raw = raw.noting(
                f"Read NA in {quoted(raw.names[place])} as a level.",
                "The file writes its gaps another way.",
                f"If it is a gap, set {as_missing(settings, ['NA'], raw.names[place])}.",
                kind="column",
            )
        texts[place] = replace(text, declared=text.declared | words)
    return raw.with_fields(cells=texts)


def with_pairs_split(raw: Raw, settings: DataSettings) -> tuple[Raw, DataSettings]:
    """Make two columns of each column of pairs. In the settings returned, they stand for it."""
    roles = settings.target, settings.group, settings.time, settings.weight, settings.count
    spared = _places(raw, *roles, *settings.ignore, *settings.categorical)
    whole, found = raw.names, {}
    for place, gap_codes in enumerate(codes_by_column(raw, settings.missing)):
        text = raw.columns[place]
        is_pairs = isinstance(text, Text) and place not in spared and _are_pairs(text, gap_codes)
        if is_pairs and set(half_names(whole[place])).isdisjoint(whole):
            found[place] = gap_codes
    if not found:
        return raw, settings
    raw = halved(raw, found)
    as_labels = override("data.categorical", [*settings.categorical, *raw.pairs])
    raw = raw.noting(
        f"Read {quoted_list(raw.pairs)} as two numbers, as in "
        f"{' and '.join(map(quoted, next(iter(raw.pairs.values()))))}.",
        "A slash stands between two measurements there.",
        f"If they are labels, set {as_labels}.",
        kind="column",
    )

    def parts(name: str) -> tuple[str, ...]:
        return next(
            (raw.pairs[whole[p]] for p in matches(name, whole) if whole[p] in raw.pairs), (name,)
        )

    def names(given: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(part for name in given for part in parts(name))

    def codes(given: list[str] | tuple[str, ...]) -> tuple[str, ...]:
        split = (entry.rpartition(":") for entry in given)
        return tuple(part + colon + code for name, colon, code in split for part in parts(name))

    return raw, replace(
        settings,
        use=names(settings.use),
        numeric=names(settings.numeric),
        missing=codes(entries(settings.missing)),
    )


def halved(raw: Raw, gap_codes: Mapping[int, tuple[str, ...]]) -> Raw:
    """With two columns for each of these. A word that is no pair goes to both."""

    def halves(place: int) -> Iterator[Field]:
        whole, text = raw.fields[place], raw.text(place)
        is_gap = gap_mask(text, gap_codes[place])
        pairs = [
            pair.groups() if not gap and (pair := _PAIR.fullmatch(word)) else (word, word)
            for word, gap in zip(tidy_all(text.words), is_gap, strict=True)
        ]
        for side, name in enumerate(half_names(whole.name)):
            cells = Text(text.codes, [pair[side] for pair in pairs])
            yield Field(name, cells, whole.written or whole.name, half_of=whole.name)

    fields = (halves(p) if p in gap_codes else [own] for p, own in enumerate(raw.fields))
    return replace(raw, fields=tuple(chain.from_iterable(fields)))


def _is_often_zero(text: Text) -> bool:
    """An amount that is padded to a field's width is often 00000. A code seldom is."""
    is_zero = [len(word) > 3 and not word.strip("0") for word in tidy_all(text.words)]
    return bool(text.counts()[is_zero].sum() > len(text.codes) / 10)


def _are_pairs(text: Text, gap_codes: tuple[str, ...]) -> bool:
    """A few, such as 1/2 and 3/4, are levels."""
    words = _values(text, gap_codes)
    pairs = list(filter(_PAIR.fullmatch, words))
    is_varied = len(pairs) > min(FEW_NUMBERS, len(text.codes) / 2)
    return is_varied and len(pairs) >= 0.8 * len(words) and not any(map(_MONTH.search, pairs))


def _values(text: Text, gap_codes: tuple[str, ...]) -> list[str]:
    """Its distinct words that are no gaps, or an even sample of them."""
    sample = replace(text, words=tidy_all(text.words[:: len(text.words) // _MOST_JUDGED + 1]))
    words = compress(sample.words, ~gap_mask(sample, gap_codes))
    return [word for word in dict.fromkeys(words) if word.casefold() not in NUMERIC_GAPS]


def _places(raw: Raw, *names: str | None) -> set[int]:
    return {place for name in names if name for place in matches(name, raw.names)}
