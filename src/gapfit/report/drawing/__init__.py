"""What all charts share: a canvas to draw on, scales, colours and tidy SVG."""
