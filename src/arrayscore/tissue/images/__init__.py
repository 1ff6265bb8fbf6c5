"""Opening slides and spot images: scale, glass, stains and quality."""
