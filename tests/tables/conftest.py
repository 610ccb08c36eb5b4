import shlex

import numpy as np
import pandas as pd
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser


@pytest.fixture
def clinic():
    """Forty patients, with gaps among both numbers and levels."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "pulse": random.integers(50, 120, 40).astype(float),
            "temperature": random.normal(38, 1, 40).round(1),
            "pain": ["None", "Mild", "Severe", "Mild"] * 10,
            "outcome": ["lived", "died", "lived", "lived", "died"] * 8,
        }
    )
    frame.loc[[3, 17], "pulse"] = np.nan
    frame.loc[5, "pain"] = np.nan
    return frame


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False, lineterminator="\n")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def pasted():
    """The first key of this name in a message, after passing through a shell and Hydra."""

    def pasted(message, key):
        message = str(message)
        start = message.index(f"data.{key}=")
        lexer = shlex.shlex(message[start - (message[start - 1] == "'") :], posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        argument = lexer.get_token().rstrip(".,")
        return {key: OverridesParser.create().parse_overrides([argument])[0].value()}

    return pasted
