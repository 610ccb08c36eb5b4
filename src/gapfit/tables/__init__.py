"""Files and built-in data sets in, one typed table out."""
