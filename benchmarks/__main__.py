"""Print the measured figures: ``python -m benchmarks [TABLE]...``."""

import sys
import warnings

from benchmarks import (
    accuracy,
    alignment,
    batches,
    cell_types,
    cells,
    changes,
    cohort,
    data,
    expression,
    grids,
    immune,
    learning,
    map_fits,
    markers,
    nulls,
    pages,
    patterns,
    peer,
    referral,
    sections,
    speed,
    stains,
    survival,
    teaching,
    transfer,
    validation,
    viewer,
)

TABLES = {
    "cells": cells.table,
    "accuracy": accuracy.table,
    "cell-types": cell_types.untaught,
    "teaching": teaching.gains,
    "teaching-losses": teaching.losses,
    "markers": markers.table,
    "patterns": patterns.table,
    "immune": immune.table,
    "referral": referral.table,
    "fitted-intervals": validation.simulation,
    "fitted-intervals-real": validation.real,
    "stains": stains.table,
    "batches": batches.table,
    "grids": grids.table,
    "map-fits": map_fits.table,
    "sections": sections.table,
    "alignment": alignment.serial,
    "refusals": alignment.refusals,
    "classes": learning.classes,
    "promise": learning.promise,
    "ordinal": learning.ordinal,
    "expression": expression.accuracy,
    "uneven": expression.uneven,
    "nulls": nulls.table,
    "transfer": transfer.table,
    "survival": survival.within,
    "survival-transfer": survival.across,
    "survival-null": survival.null,
    "speed": speed.table,
    "scaling": cohort.scaling,
    "changes": changes.changes,
    "pages": pages.table,
    "viewer": viewer.table,
    "learning-speed": learning.speed,
    "expression-speed": expression.speed,
}

if __name__ == "__main__":
    names = sys.argv[1:] or list(TABLES)
    if not set(names) <= set(TABLES):
        sys.exit(f"Choose from: {', '.join(TABLES)}")
    if not data.DATA.is_dir():
        sys.exit(f"{data.DATA}: no such folder; set ARRAYSCORE_DATA to the public data sets")
    warnings.filterwarnings("ignore", module="histomicstk")
    if not peer.INSTALLED and {"accuracy", "speed"} & set(names):
        print("HistomicsTK is not installed, so its figures are left out.", file=sys.stderr)
    if not survival.HAS_PEER and {"survival", "survival-transfer"} & set(names):
        print("scikit-survival is not installed, so its figures are left out.", file=sys.stderr)
    for name in names:
        table = TABLES[name]().reset_index()
        lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
        print(f"## {name.title()}\n", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n")
