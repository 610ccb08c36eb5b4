"""What every observed row obeys, so that fills can obey it too."""
