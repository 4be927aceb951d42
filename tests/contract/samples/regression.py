from tests.cli.command import homes, write_table
from tests.contract.samples import Sample


def write(folder):
    rows = homes(160)
    return Sample(
        data=write_table(folder / "homes.csv", rows[:-10]),
        options={"label": "price"},
        trainers="sdca,boosting",
        good_score=300,
        new_data=write_table(folder / "new.csv", [row[:-1] for row in rows[:1] + rows[-10:]]),
        perfect=lambda labels, predicted: labels.reshape(predicted.shape),
    )
