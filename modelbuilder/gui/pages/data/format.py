"""The Format bar, which shows how the file was found to be written and lets the user overrule that."""

from typing import Any

from PySide6.QtWidgets import QWidget

from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import column, panel
from modelbuilder.gui.widgets.fields import BoundSetting, MenuField
from modelbuilder.gui.widgets.forms import field_grid
from modelbuilder.project.source import Source

_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "cp932": "Japanese (Shift-JIS)",
    "gb18030": "Chinese (GBK)",
    "big5": "Chinese (Big5)",
    "cp949": "Korean",
    "mac-roman": "Mac Roman",
}
_TEXT_ONLY = ("delimiter", "quote")
_DELIMITERS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space", ":": "Colon"}
_DELIMITERS |= {"fixed": "Fixed width", "none": "None"}
_HEADER_ROWS = {0: "No header"} | {number: f"Row {number}" for number in range(1, 51)}
_FIELDS: dict[str, tuple[str, dict[Any, str]]] = {
    "encoding": ("Encoding", _ENCODINGS),
    "delimiter": ("Delimiter", _DELIMITERS),
    "quote": ("Quotes", {'"': "Double", "'": "Single", "": "None"}),
    "decimal": ("Decimal mark", {".": "Point (1.5)", ",": "Comma (1,5)"}),
    "date_order": ("Dates", {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}),
    "header_row": ("Header", _HEADER_ROWS),
}


def _in_words(field: str, value: Any) -> str:
    return _FIELDS[field][1].get(value, str(value))


def format_in_brief(detected: dict[str, Any]) -> list[str]:
    facts = []
    if detected.get("encoding"):
        facts.append(_in_words("encoding", detected["encoding"]))
    if detected.get("fixed_width"):
        facts.append("fixed width")
    elif detected.get("delimiter"):
        facts.append(f"{_in_words('delimiter', detected['delimiter']).lower()}-separated")
    if detected.get("decimal") == ",":
        facts.append("decimal commas")
    if rows := detected.get("header_rows"):
        facts.append(f"header on rows {detected['header_row']} to {detected['header_row'] + rows - 1}")
    elif detected.get("header_row") not in (None, 1):
        facts.append(f"header on row {detected['header_row']}" if detected["header_row"] else "no header")
    return facts


def choices_in_brief(source: Source) -> str:
    """Say how the user has asked for this source to be read. It is empty if everything is detected."""
    chosen = source.model_dump(include=set(_FIELDS), exclude_none=True)
    facts = [f"{_FIELDS[field][0]}: {_in_words(field, value)}" for field, value in chosen.items()]
    marks = {"Header rows": source.header_rows, "Last row": source.last_row, "Columns": source.table_columns}
    facts += [f"{words}: {value}" for words, value in marks.items() if value]
    return "  ·  ".join([*facts, *(["Totals are rows too"] if source.keep_totals else [])])


class FormatBar(QWidget):
    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self.choices = {
            field: MenuField(BoundSetting(session, f"source.{field}", title)) for field, (title, _) in _FIELDS.items()
        }
        self.setLayout(column(panel(field_grid(list(self.choices.values()), per_line=3))))

    def refresh(self, detected: dict[str, Any]) -> None:
        is_text = detected.get("type", "text") == "text" or "one_column" in detected
        detected = detected | ({"delimiter": "fixed"} if detected.get("fixed_width") else {})
        for field, menu in self.choices.items():
            menu.setEnabled(field not in _TEXT_ONLY or is_text or menu.setting.get() is not None)
            known = detected.get(field) is not None and menu.setting.get() is None
            automatic = f"Auto: {_in_words(field, detected[field])}" if known else "Auto"
            menu.choices = [(None, automatic), *_FIELDS[field][1].items()]
            menu.refresh()
