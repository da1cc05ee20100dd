"""Figures: each is described once, as a Chart, and drawn by matplotlib or in the terminal."""
