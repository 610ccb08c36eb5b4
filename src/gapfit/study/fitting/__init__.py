"""Fill and fit every candidate on every split."""
