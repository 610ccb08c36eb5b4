"""`gapfit run`: Hydra's presets, grids and launchers."""
