"""From filled columns to the columns of the design matrix."""
