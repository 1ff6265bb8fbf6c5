"""Opening spot images: scale, glass, stains and quality."""
