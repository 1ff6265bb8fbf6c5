"""Statistics that know nothing of images, genes or files."""
