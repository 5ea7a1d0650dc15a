"""Metrics, intervals and paired tests. No torch."""
