"""Proper multiple imputation: chained equations that learn their own form.

Draws learn from the outcome, so they must never feed a predictive model.
"""
