"""From new cells to a frame or a file in which all else is as it was."""
