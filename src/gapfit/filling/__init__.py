"""`gapfit fill`: a table in, and the same table out, without its gaps."""
