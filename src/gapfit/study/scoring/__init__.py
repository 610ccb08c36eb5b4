"""Scores of predictions, and the tables behind their figures."""
