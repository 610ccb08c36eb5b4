"""Rows that are typed by the schema of a training table, and compared with it."""
