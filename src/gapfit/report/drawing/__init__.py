"""What all charts share: a sheet to draw on, scales, colours and tidy SVG."""
