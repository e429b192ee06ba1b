"""Setting schemes side by side."""
