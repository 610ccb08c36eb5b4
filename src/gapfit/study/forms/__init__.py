"""Which terms a model gets, learned from the training rows of a split."""
