"""Teaching cell types: from a reader's marks to the type of every cell.

`marks` finds the cells under the marks, and `examples` picks those to learn from. `fitting` fits
weights to them, and `trials` keeps as much of those as held-out marks bear out. `course` chooses
whose marks teach each marker, `lesson` applies the result to a spot, and `notes` says how it went.
"""
