"""From a file's bytes to cells, for each format."""
