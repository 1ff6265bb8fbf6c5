"""The app's pages. Each module has the routes of one, and leaves the work to ``tissue``."""
