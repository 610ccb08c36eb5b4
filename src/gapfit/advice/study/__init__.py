"""What a study tells its reader: the verdict and the findings."""
