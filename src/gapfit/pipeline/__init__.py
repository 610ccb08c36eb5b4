"""The study under DVC, Hydra and MLflow."""
