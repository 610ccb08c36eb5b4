"""The rules that were found in a table, in words."""

import numpy as np

from gapfit.filling.gaps import Gaps
from gapfit.impute.rules.rule import Part, Rule
from gapfit.support.words import listed, quoted, quoted_list

POWERS = {"1": "", "2": "²", "3": "³"}


def rules(gaps: Gaps) -> list[str]:
    """Several rules that tie the same two columns, level by level, are told as one."""
    if not (gaps.to_fill and gaps.is_learned):
        return []
    structure = gaps.structure
    is_filled = np.isin(np.arange(len(structure.levels)), gaps.to_fill)
    constant = [gaps.columns[j].name for j in np.flatnonzero(structure.is_constant & is_filled)]
    found = [f"within a group, one value of {quoted_list(constant)}"] if constant else []
    by_columns: dict[frozenset[int], list[Rule]] = {}
    for rule in structure.rules:
        if rule.kind != "not applicable" and is_filled[rule.columns].any():
            by_columns.setdefault(frozenset(rule.columns), []).append(rule)
    for alike in by_columns.values():
        words = [_in_words(gaps, rule) for rule in alike]
        found += words if len(words) <= 2 else [f"{words[0]}, and {len(words) - 1} more such pairs"]
    return found


def not_applicable(gaps: Gaps) -> list[tuple[list[str], str]]:
    """Columns, and the kinds of row that never have them."""
    structure = gaps.structure
    kinds: dict[str, dict[int, list[Part]]] = {}
    for kind, flag in (own.parts for own in structure.rules if own.kind == "not applicable"):
        name = gaps.columns[structure.flagged[flag.column - structure.width]].name
        kinds.setdefault(name, {}).setdefault(kind.column, []).append(kind)
    names: dict[str, list[str]] = {}
    for name, by_column in kinds.items():
        condition = ", or ".join(_condition(gaps, *parts) for parts in by_column.values())
        names.setdefault(condition, []).append(name)
    return [(own, condition) for condition, own in names.items()]


def _in_words(gaps: Gaps, rule: Rule) -> str:
    if rule.kind == "equation":
        return _equation(gaps, rule)
    if rule.kind == "order":
        return " ≤ ".join(quoted(gaps.columns[column].name) for column in rule.columns)
    cause, effect = (_condition(gaps, part) for part in rule.parts)
    return f"{effect} {'exactly where' if rule.kind == 'equivalence' else 'wherever'} {cause}"


def _condition(gaps: Gaps, *parts: Part) -> str:
    column = gaps.columns[parts[0].column]
    values = [value for part in parts for value in part.among]
    words = [quoted(column.levels[int(own)]) if column.levels else f"{own:.10g}" for own in values]
    for low, high in (part.within for part in parts if part.within):
        words.append(f"{high:.10g} or less" if low == -np.inf else f"{low:.10g} or more")
    return f"{quoted(column.name)} is {listed(words, last='or')}"


def _equation(gaps: Gaps, rule: Rule) -> str:
    """Solved for the column that leaves the fewest minus signs and fractions, or else the last."""

    def plainness(subject: Part) -> tuple[int, int, int]:
        weights = np.array([-part.weight / subject.weight for part in rule.parts])
        fractions, sums = np.count_nonzero(weights.round(6) % 1), np.count_nonzero(weights > 0)
        return -int(fractions), 0 if subject.is_log else int(sums), subject.column

    subject = max(rule.parts, key=plainness)
    constant, text = rule.low / subject.weight, ""
    others = sorted(
        (p for p in rule.parts if p is not subject),
        key=lambda p: (p.weight / subject.weight > 0, p.column),
    )
    for part in others:
        name, weight = quoted(gaps.columns[part.column].name), -part.weight / subject.weight
        size = f"{abs(weight):.4g}"
        if subject.is_log:
            text += f" {'×' if weight > 0 else '/'} {name}{POWERS.get(size, f'^{size}')}"
        else:
            text += f" {'+' if weight > 0 else '−'} {'' if size == '1' else f'{size} × '}{name}"
    if subject.is_log:
        text = f"{np.exp(constant):.6g}{text}".removeprefix("1 × ")
    elif constant > 0 and text.startswith(" −"):
        text = f"{constant:.6g}{text}"
    elif constant:
        text += f" {'+' if constant > 0 else '−'} {abs(constant):.6g}"
    return f"{quoted(gaps.columns[subject.column].name)} = {text.removeprefix(' + ').strip()}"
