import json

import pandas as pd
import pytest

from arrayscore.errors import InputError
from arrayscore.tissue import upkeep
from arrayscore.tissue.study.log import Sitting

ANN = Sitting("ann")


def test_a_table_corrects_cells_in_every_output_and_can_be_taken_back(study, tmp_path, table):
    def exported():
        upkeep.export_study(study, tmp_path / "out")
        return pd.read_csv(tmp_path / "out/cells.csv.gz").query("spot == 'C-3'")

    def give(rows):
        rows.to_csv(tmp_path / "cells.csv", index=False)
        return upkeep.mark_cells(study, tmp_path / "cells.csv", ANN)

    before = exported()
    name = f"{before.slide.iloc[0]}/C-3"
    machines = table(study)[name]
    rows = before.query("counted and not positive")[["slide", "spot", "x", "y"]].head(4)
    rows["correction"] = ["positive", "Positive", "delete", "add_positive"]
    rows.iloc[3, 2:4] = before.x.min() - 20, before.y.mean()
    give(rows)
    assert give(rows).changed == 0

    after = exported()
    row = table(study)[name]
    assert int(row["positive_nuclei"]) == int(machines["positive_nuclei"]) + 3
    assert int(row["positive_nuclei"]) == len(after.query("counted and positive"))
    assert (row["source"], row["score_reader"], row["reviewed"]) == ("reader", "ann", "cells")
    assert row["machine_percent_positive"] == machines["percent_positive"]
    assert after.corrected.value_counts().to_dict() == {"stain": 2, "added": 1}
    assert after.query("corrected == 'added'").dab.isna().all()
    (nuclei,) = (tmp_path / "out").glob("*-nuclei.geojson")
    features = json.loads(nuclei.read_text())["features"]
    assert sum(not feature["properties"]["measurements"] for feature in features) == 1

    with pytest.raises(InputError, match="'flip' is no correction"):
        give(rows.assign(correction="flip"))
    with pytest.raises(InputError, match="on no nucleus"):
        give(rows.tail(1).assign(correction="delete"))
    with pytest.raises(InputError, match="neither a cell nor a correction"):
        give(rows.drop(columns="correction"))
    upkeep.undo_marks(study, tmp_path / "cells.csv", ANN)
    assert table(study)[name] == machines
