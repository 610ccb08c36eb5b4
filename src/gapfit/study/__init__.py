"""Folds, fills, fits, scores, the verdict and the saved model."""
