"""What a sweep over hidden cells says about the choice of strategy."""

from itertools import pairwise

from gapfit.study.records import Lead
from gapfit.support.words import listed

MECHANISMS = {"mcar": "at random", "mar": "by another column", "mnar": "by their own value"}


def story(lead: Lead) -> str:
    first, steps = next(iter(lead.leaders.values())), pairwise(lead.leaders.items())
    changes = [f"{name} at {share:.0%}" for (_, before), (share, name) in steps if name != before]
    beaten = [f"{share:.0%}" for share in lead.beaten]
    opening = f"Under {lead.mechanism}, which hides cells {MECHANISMS[lead.mechanism]}"
    if not changes:
        return f"{opening}, {first} leads at every share."
    sure = f"is clearly worse at {listed(beaten)}" if beaten else "stays within noise of the lead"
    return f"{opening}, the lead passes from {first} to {listed(changes)}; {first} {sure}."
