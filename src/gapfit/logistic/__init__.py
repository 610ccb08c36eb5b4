"""Logistic regression: the objective once, one solver a file."""
