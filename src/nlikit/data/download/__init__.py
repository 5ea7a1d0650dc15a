"""Getting corpora from the hub or from their authors."""
