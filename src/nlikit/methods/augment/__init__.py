"""The four ways to make a new pair from an old one (section 4 of the paper)."""
