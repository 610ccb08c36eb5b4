"""The models of one column given the others, which `model` and `trees` are built from."""
