"""Teaching cell types: from a reader's marks to the type of every cell.

`marks` finds the cells under the marks. `examples` picks those to learn from, `lesson` fits weights
to them and applies those to any spot, and `course` chooses whose marks teach each marker and tests
the result. `notes` says how that went.
"""
