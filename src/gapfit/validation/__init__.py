"""A saved model on labelled rows: whether it still holds, for whom, and its correction."""
