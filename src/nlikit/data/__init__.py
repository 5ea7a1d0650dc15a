"""Labels, tables of pairs, corpora and test sets. No torch."""
