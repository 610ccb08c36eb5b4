"""`gapfit export`: a model that runs without Python."""
