"""Finding the spots of a slide, their rows and columns, and the map that names them."""
