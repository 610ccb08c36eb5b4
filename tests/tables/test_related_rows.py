"""Identifiers are known by the likeness of their rows, under any name."""

import json

import numpy as np
import pandas as pd
import pytest

from gapfit.support import archive

SPELLINGS = {
    "serial": lambda random, count: 101 + random.permutation(count),
    "random": lambda random, count: 100_000 + random.choice(900_000, count, replace=False),
    "19 digits": lambda random, count: 1_234_567_890_123_456_000 + np.arange(count),
    "words": lambda random, count: np.array(
        ["".join(random.choice(list("klmnopq"), 7)) for _ in range(count)]
    ),
}


def visits(cases=60, each=4, columns=5, likeness=0.8, spelling="serial"):
    """The table in random order, and each row's case."""
    random = np.random.default_rng(0)
    case = random.permutation(np.arange(cases * each) % cases)
    own, noise = (
        random.normal(size=(cases, columns))[case],
        random.normal(size=(len(case), columns)),
    )
    frame = pd.DataFrame(likeness**0.5 * own + (1 - likeness) ** 0.5 * noise).add_prefix("v")
    frame["outcome"] = random.integers(2, size=cases)[case]
    return frame.assign(k=SPELLINGS[spelling](random, cases)[case]), case


def names(data):
    return [column.name for column in data.schema.columns]


def splits_none(groups, cases):
    return pd.Series(groups).groupby(cases).nunique().max() == 1


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    "shape",
    [{}, {"each": 2, "columns": 1}, {"likeness": 0}, {"cases": 25, "each": 40, "likeness": 0}],
    ids=["alike", "narrow pairs", "class alone", "long"],
)
def test_an_identifier_groups_its_rows_and_is_stored_nowhere(typed, write, shape, spelling):
    frame, case = visits(spelling=spelling, **shape)
    data = typed(write(frame))
    assert data.grouped_by == ("k",) and "k" not in names(data)
    assert splits_none(data.train.groups, case) and len({*data.train.groups}) == len({*case})
    stored = json.dumps(archive.split(data.schema)[0]) + repr(data.findings)
    assert spelling == "serial" or not any(str(code) in stored for code in frame["k"])


@pytest.mark.parametrize("spelling", ["random", "words"])
def test_a_dozen_values_are_cases_only_if_they_fix_the_class_too(typed, spelling):
    frame, _ = visits(cases=12, each=15, spelling=spelling)
    data = typed(frame)
    assert data.grouped_by == ("k",) and "k" not in names(data)
    assert sum('"k"' in finding.seen for finding in data.findings) == 1
    category = typed(frame.assign(outcome=np.arange(180) % 2))
    assert category.grouped_by == () and "k" in names(category)


@pytest.mark.parametrize("spelling", ["serial", "random"])
def test_a_second_identifier_is_no_predictor_either(typed, spelling):
    frame, case = visits(spelling="words")
    second = SPELLINGS[spelling](np.random.default_rng(1), 60)[case]
    assert names(typed(frame.assign(second=second))) == list(frame)[:5]


@pytest.mark.parametrize(
    "spell",
    [
        lambda case: pd.Timestamp("1940-01-01") + pd.Timedelta(days=int(case) * 311),
        lambda case: f"{2010 + case // 12}-{case % 12 + 1:02}",
        "Ana de la Cruz {}".format,
    ],
    ids=["birth", "like a month", "like free text"],
)
def test_a_column_that_is_set_aside_may_still_relate_rows(typed, spell):
    frame, case = visits(each=2)
    data = typed(frame.assign(k=list(map(spell, case))))
    assert data.grouped_by == ("k",) and splits_none(data.train.groups, case)


@pytest.mark.parametrize("likeness", [0.8, 0])
def test_samples_are_related_by_their_first_part_if_they_are_alike(typed, likeness):
    frame, case = visits(likeness=likeness)
    frame = frame.assign(k=[f"X{own}_v{row}" for row, own in enumerate(case)])
    data = typed(frame.assign(outcome=np.arange(240) % 2))
    assert len({*data.train.groups}) == (60 if likeness else 240)


def test_days_of_a_slow_drift_relate_no_rows(typed):
    random, day = np.random.default_rng(0), np.arange(400) // 4
    frame = pd.DataFrame(day[:, None] / 20 + random.normal(size=(400, 5))).add_prefix("v")
    frame = frame.assign(k=np.datetime64("2024-01-01") + day, outcome=day > 50)
    assert typed(frame).grouped_by == ()


def test_a_named_index_relates_rows_but_never_predicts(typed):
    frame, case = visits()
    indexed = frame.set_index(["k", "v0"])
    data = typed(indexed[case < 50], test=indexed[case >= 45])
    assert data.grouped_by == ("k",) and names(data) == ["v1", "v2", "v3", "v4"]
    assert data.schema.source_columns == tuple(indexed)
    assert np.isin(data.test.groups, data.train.groups).sum() == 20


def test_rare_levels_beside_a_usual_one_are_no_identifiers(typed):
    frame, _ = visits(cases=240, each=1)
    lands = ["home"] * 216 + [*"abcdefghijklmnop", *"aaaabbbb"]
    assert "k" in names(typed(frame.assign(k=lands)))


def test_findings_do_not_name_a_row_by_its_identifier(typed):
    frame, _ = visits(spelling="words")
    frame.loc[7, "v0"] = 900
    said = repr(typed(frame.set_index("k")).findings)
    assert "(position 7)" in said and frame.loc[7, "k"] not in said


def test_a_cases_traits_stay_predictors(typed):
    frame, case = visits()
    random = np.random.default_rng(1)
    traits = {
        "age": random.integers(20, 80, 60),
        "income": random.lognormal(10, 0.5, 60).round(),
        "job": random.choice(list("abcdefghijklmnopqrstuvwxyz"), 60),
    }
    data = typed(frame.assign(**{name: cells[case] for name, cells in traits.items()}))
    assert data.grouped_by == ("k",) and names(data)[-3:] == list(traits)


@pytest.mark.parametrize(("rows", "groups"), [(40, 51), (100, 135)])
def test_a_placeholder_cancels_nothing(typed, rows, groups):
    frame, case = visits()
    is_unknown = case < rows / 4
    data = typed(frame.assign(k=frame["k"].mask(is_unknown, 0)))
    assert splits_none(data.train.groups[~is_unknown], case[~is_unknown])
    assert len({*data.train.groups}) == groups


def test_all_relations_apply_together(typed):
    frame, case = visits(cases=80)
    frame["family_id"] = case // 2
    copies = frame[case == 0].assign(k=999, family_id=99)
    for keys in ({}, {"group": "k"}):
        data = typed(pd.concat([frame, copies]), **keys)
        assert data.grouped_by == ("k", "family_id")
        assert len({*data.train.groups}) == 40


def test_the_users_word_undoes_the_grouping(typed):
    frame, _ = visits()
    assert "k" in names(typed(frame, numeric="k"))
    assert typed(frame, numeric="k").grouped_by == typed(frame, ignore="k").grouped_by == ()


def test_test_rows_join_their_cases(typed):
    frame, case = visits()
    data = typed(frame[case < 50], test=frame[case >= 45])
    assert np.isin(data.test.groups, data.train.groups).sum() == 20
    assert len({*data.test.groups}) == 15


def test_measurements_are_kept_whatever_their_name_and_order(typed):
    random = np.random.default_rng(0)
    age = random.integers(18, 90, 600)
    frame = pd.DataFrame(
        {
            "income": np.sort(random.integers(15_000, 200_000, 600)),
            "platelet number": random.integers(90_000, 400_000, 600),
            "days to due date": random.integers(0, 280, 600),
            "red cells": random.normal(4.6, 0.4, 600).round(2) * 1e12,
            "age": age,
            "born": 2020 - age,
            "county": random.choice([f"{a}{b}shire" for a in "abcdef" for b in "aeiou"], 600),
            "outcome": age + random.normal(0, 10, 600) > 50,
        }
    )
    data = typed(frame)
    assert names(data) == list(frame)[:-1] and len({*data.train.groups}) == 600
    copied = typed(pd.concat([frame, frame[:300]]).assign(row=range(900)))
    assert names(copied) == names(data) and len({*copied.train.groups}) == 600
