"""The saved model: predictions, storage and migrations."""
