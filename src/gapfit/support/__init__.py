"""What every layer shares: errors, settings, threads, array files."""
