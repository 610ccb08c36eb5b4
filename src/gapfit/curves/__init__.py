"""Which terms a model gets, and how stiff they are, learned from training rows."""
