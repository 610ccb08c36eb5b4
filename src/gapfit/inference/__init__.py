"""Odds ratios, and their pooling over imputations."""
