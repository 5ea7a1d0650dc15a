"""An answer against its documents: its claims, their evidence, and what a model makes of them."""
