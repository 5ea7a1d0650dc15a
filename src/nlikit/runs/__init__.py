"""Runs as frozen specifications, and the store that computes each of them once."""
