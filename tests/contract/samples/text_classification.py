from tests.cli.command import messages, write_table
from tests.contract.samples import Sample
from tests.contract.samples.classification import certain


def write(folder):
    rows = messages(130)
    for row in rows[1:-10:9]:
        row[1] = "money" if row[1] == "access" else "access"  # A perfect score would leave no interval to test.
    return Sample(
        data=write_table(folder / "messages.csv", rows[:-10]),
        options={"label": "topic"},
        trainers="sdca,boosting",
        good_score=0.8,
        new_data=write_table(folder / "new.csv", [row[:-1] for row in rows[:1] + rows[-10:]]),
        perfect=certain,
        predict_options={"probabilities": True},
    )
