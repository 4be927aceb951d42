"""Everything that the user chooses before a run."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from modelbuilder.project.source import Cleaning, ColumnChoice, Source


class Validation(BaseModel, frozen=True, extra="forbid"):
    method: Literal["auto", "cross-validation", "holdout", "group", "time"] = "auto"
    column: str | None = None  # The group, or the time. By time with no column follows the order of the rows.
    folds: int = Field(default=5, ge=2, le=20)
    holdout_share: float = Field(default=0.2, gt=0, lt=1)
    test_share: float = Field(default=0.0, ge=0, lt=1)
    test_source: Source | None = None


class Training(BaseModel, frozen=True, extra="forbid"):
    seconds: float | None = Field(default=None, gt=0, allow_inf_nan=False)  # None: the scenario's default.
    metric: str | None = None
    trainers: list[str] | None = None
    seed: int = Field(default=0, ge=0)
    max_trials: int | None = Field(default=None, ge=1)
    cores: int | None = Field(default=None, ge=1)
    memory_limit_mb: int | None = Field(default=None, ge=1)
    weight_column: str | None = None
    balance_classes: bool = False
    encoder: str | None = None  # A hub name or a folder. None: chosen by the language of the text.
    offline: bool = False


class Settings(BaseModel, frozen=True, extra="forbid"):
    source: Source | None = None
    label: str | None = None
    scenario: str | None = None  # None: the suggested one.
    columns: dict[str, ColumnChoice] = {}
    cleaning: Cleaning = Cleaning()
    validation: Validation = Validation()
    training: Training = Training()

    def patched(self, patch: dict[str, Any]) -> "Settings":
        """A copy with the patch merged in, as in RFC 7396: None puts a field back to its default."""
        return Settings.model_validate(_merged(self.model_dump(), patch))


def _merged(base: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    merged = dict(base) if isinstance(base, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = _merged(merged.get(key), value)
    return merged
