"""Every way to change a study, each with its preview and its undo."""
