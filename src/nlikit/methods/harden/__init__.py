"""Training pairs that imitate the families of attack, made from ordinary ones."""
