import pytest


@pytest.fixture
def write(tmp_path):
    """Save samples-by-genes values, and any labels, as users' files."""

    def files(name, values, labels=None):
        matrix, table = tmp_path / f"{name}.csv", tmp_path / f"{name}_labels.csv"
        values.T.to_csv(matrix)
        if labels is None:
            return matrix
        labels.to_csv(table)
        return matrix, table

    return files
