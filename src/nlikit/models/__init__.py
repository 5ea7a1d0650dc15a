"""Pairs in, probabilities over named labels out."""
