"""The book's tools for your own model and data. `nlikit` exports them, and the command wraps them."""
