"""The steps that prepare the data before training. `Settings.steps` lists them."""

import re
from collections.abc import Collection
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from modelbuilder.formulas.public import without_values


class BaseStep(BaseModel, frozen=True, extra="forbid"):
    @property
    def tables(self) -> list[str]:
        """The keys in `Settings.sources` of the tables that it reads."""
        return []

    def makes(self, column: str) -> bool:
        """Return whether a column of this name is its own, so that choices about it are not about the file's."""
        return False

    def in_words(self) -> str:
        """Return one line that says what it does, for the user's own eyes."""
        raise NotImplementedError

    def in_public_words(self) -> str:
        """Return the same for a report or a model card, which must quote no value that may be private."""
        return self.in_words()


class Compute(BaseStep, frozen=True):
    """A calculated column."""

    kind: Literal["compute"] = "compute"
    name: str = Field(min_length=1)
    formula: str

    def makes(self, column: str) -> bool:
        return column.casefold().split() == self.name.casefold().split()

    def in_words(self) -> str:
        return f'Calculate "{self.name}" as {self.formula}'

    def in_public_words(self) -> str:
        return f'Calculate "{self.name}" as {without_values(self.formula)}'


class Filter(BaseStep, frozen=True):
    """Only the rows where the formula holds are trained on."""

    kind: Literal["filter"] = "filter"
    formula: str

    def in_words(self) -> str:
        return f"Train only on rows where {self.formula}"

    def in_public_words(self) -> str:
        return f"Train only on rows where {without_values(self.formula)}"


class Join(BaseStep, frozen=True):
    """The columns of a related table, or summaries of them."""

    kind: Literal["join"] = "join"
    table: str
    name: str = Field(min_length=1)  # It starts the summaries' names, so it stays when the table is replaced.
    on: tuple[str, str] | None = None  # The data's key and the table's, as A or A+B. None: the suggested ones.
    before: tuple[str, str] | Literal["auto", "none"] = "auto"  # The table's date, and the data's.
    rows: Literal["auto", "one", "many"] = "auto"  # How many rows the table has for a key.

    @property
    def its_date(self) -> str:
        """The related table's date, if the user named one."""
        return "" if isinstance(self.before, str) else self.before[0]

    @staticmethod
    def free_name(name: str, taken: Collection[str]) -> str:
        return next(each for each in (name, *(f"{name} {n}" for n in range(2, len(taken) + 2))) if each not in taken)

    @property
    def tables(self) -> list[str]:
        return [self.table]

    def makes(self, column: str) -> bool:
        """A lookup's columns mostly keep their own names, which only the table can tell."""
        name, summary = re.escape(self.name), "count|days since last|(?:total|mean|latest|commonest) .+"
        return bool(re.fullmatch(rf"(?i)(?:{name} (?:{summary})|.+ \({name}\))(?: \(\d+\))?", column))

    def in_words(self) -> str:
        words = f'Join "{self.name}"' + (' by "{}" and its "{}"'.format(*self.on) if self.on else "")
        if isinstance(self.before, str):
            return words + ", whatever the dates" * (self.before == "none")
        return words + ', where its "{}" is before "{}"'.format(*self.before)


class Append(BaseStep, frozen=True):
    """More rows, from another table."""

    kind: Literal["append"] = "append"
    table: str
    name: str = "another table"
    key: list[str] = []  # Its rows take the place of the earlier rows that have the same values in these columns.
    columns: dict[str, str] = {}  # Its names for the data's columns, where they are unlike. Later files inherit them.
    related: dict[str, str] = {}  # By a join's name, the table whose rows are added to that join's.

    @property
    def tables(self) -> list[str]:
        return [self.table, *self.related.values()]

    def for_joins(self, names: Collection[str]) -> "Append":
        """Return it without the related rows of any other join."""
        return self.model_copy(update={"related": {name: key for name, key in self.related.items() if name in names}})

    def in_words(self) -> str:
        key = " and ".join(f'"{name}"' for name in self.key)
        return f"Add the rows of {self.name}" + (f", replacing those with the same {key}" if key else "")

    def in_public_words(self) -> str:
        return self.model_copy(update={"name": "another table"}).in_words()


class RenameClasses(BaseStep, frozen=True):
    """New names for some classes. Those that get the same name are merged."""

    kind: Literal["rename-classes"] = "rename-classes"
    column: str
    names: dict[str, str]

    def in_words(self) -> str:
        return f'In "{self.column}", rename ' + ", ".join(f'"{old}" to "{new}"' for old, new in self.names.items())

    def in_public_words(self) -> str:
        return f'Rename or merge classes of "{self.column}"'


DataStep = Annotated[Compute | Filter | Join | Append | RenameClasses, Field(discriminator="kind")]
