"""The tables and key figures of the pages, as text."""
