"""The history says in plain words what was set."""

import pytest

from arrayscore.tissue.changes.option_words import option_words


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"cutoff": [1, 50]}, "the cut-offs 1% and 50%"),
        ({"cutoff": "CPS 10"}, "the cut-off CPS 10"),
        ({"cutoff": []}, "no status"),
        ({"threshold": 0.5}, "a stain threshold of 0.5"),
        ({"threshold": "0,5"}, "a stain threshold of 0,5"),
        ({"threshold": "default"}, "the usual thresholds"),
        (
            {"threshold": "0.2,0.4,0.6"},
            "the stain thresholds 0.2 (weak), 0.4 (moderate) and 0.6 (strong)",
        ),
        ({"orientation": "0"}, "the map shown as it is"),
        ({"marker": "ER", "mpp": "0.5"}, "the marker ER, a pixel size of 0.5 µm"),
    ],
)
def test_options_are_worded(options, words):
    assert option_words(options) == words
