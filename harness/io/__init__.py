"""Files as people save them, read into frames, and frames written back."""
