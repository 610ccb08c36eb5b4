"""The one form of advice: a verdict of sentences under headings, and findings by their gravity."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from gapfit.tables.table import Finding

# Kinds of finding. The alarms come first, and the routine ones last: pages fold those away.
ALARMS = ("reversed", "rates_differ", "outside_promise", "slope_differs", "subgroup_risks")
ROUTINE = ("rows_dropped", "telling_gaps")
MINOR = 0.01  # a finding about a smaller share of the rows is routine too


@dataclass(frozen=True, kw_only=True)
class Advice:
    sentences: dict[str, list[str]]  # by heading
    findings: list[Finding]  # the gravest first
    untold: list[Finding]  # by the verdict, and of no routine kind

    @classmethod
    def of(cls, parts: Mapping[str, Sequence[str | Finding]], found: Iterable[Finding]) -> "Advice":
        """A finding may stand in the verdict as a sentence. A heading without any is left out."""
        findings = sorted(found, key=lambda own: (own.kind not in ALARMS, is_routine(own)))
        told = [own for part in parts.values() for own in part]
        sentences = {
            heading: [own.seen if isinstance(own, Finding) else own for own in part]
            for heading, part in parts.items()
            if part
        }
        untold = [own for own in findings if own.kind not in ROUTINE and own not in told]
        return cls(sentences=sentences, findings=findings, untold=untold)

    @property
    def verdict_parts(self) -> list[tuple[str, str]]:
        return [(heading, " ".join(own)) for heading, own in self.sentences.items()]

    @property
    def verdict(self) -> str:
        return " ".join(text for _, text in self.verdict_parts)


def is_routine(finding: Finding) -> bool:
    return finding.kind in ROUTINE or finding.share < MINOR
