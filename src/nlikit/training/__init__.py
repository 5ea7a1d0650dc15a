"""One loop for every model and loss."""
