"""Scores of predictions with their intervals, and the tables behind their figures."""
