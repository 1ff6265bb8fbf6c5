"""Teaching cell types: from a reader's marks to the type of every cell."""
