"""Checks of a table: each goes from the evidence in its cells to a decision."""
