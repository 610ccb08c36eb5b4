"""Facts in, sentences out: every verdict and finding of a study, a validation or a fill."""
