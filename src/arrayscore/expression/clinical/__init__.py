"""Clinical columns, and whether the genes add anything to them."""
