"""Find out how to treat the gaps in a table, how sure that is, and get the model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gapfit.api.compare import compare
    from gapfit.api.fill import fill
    from gapfit.api.validate import validate
    from gapfit.impute.estimators import (
        KNNImputer,
        MeanImputer,
        ModelImputer,
        SpecialValueImputer,
        TreeImputer,
    )
    from gapfit.inference.rubin import pool
    from gapfit.logistic.estimator import LogisticRegression
    from gapfit.model.model import load_model
    from gapfit.support.errors import InputError
    from gapfit.tables.read_table import read_table

__version__ = "0.3.0"

__all__ = [
    "InputError",
    "KNNImputer",
    "LogisticRegression",
    "MeanImputer",
    "ModelImputer",
    "SpecialValueImputer",
    "TreeImputer",
    "compare",
    "fill",
    "load_model",
    "pool",
    "read_table",
    "validate",
]

# Loaded on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "InputError": "support.errors",
    "KNNImputer": "impute.estimators",
    "LogisticRegression": "logistic.estimator",
    "MeanImputer": "impute.estimators",
    "ModelImputer": "impute.estimators",
    "SpecialValueImputer": "impute.estimators",
    "TreeImputer": "impute.estimators",
    "compare": "api.compare",
    "fill": "api.fill",
    "load_model": "model.model",
    "pool": "inference.rubin",
    "read_table": "tables.read_table",
    "validate": "api.validate",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gapfit' has no attribute {name!r}")
    return getattr(import_module(f"gapfit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
