"""From cells to a typed table: what each column is, and which rows belong together."""
