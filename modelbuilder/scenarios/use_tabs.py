"""How a tab of the Use page is declared."""

from typing import Literal, NamedTuple

PAGE = "modelbuilder.gui.pages.use"


class UseTab(NamedTuple):
    title: str
    widget: (
        str  # Its class, as "module:attribute". It is made of the session and the project's file, and can `refresh`.
    )
    takes: Literal["data", "picture", ""] = ""  # Which dropped files go to its `take`.


TRY_IT = UseTab("Try it", f"{PAGE}.try_it:TryItTab")
TRY_SPANS = UseTab("Try it", f"{PAGE}.try_spans:TrySpansTab")
SCORE_FILE = UseTab("Score a file", f"{PAGE}.score_file:ScoreFileTab", "data")
MAKE_LIST = UseTab("Make a list", f"{PAGE}.make_list:ListTab", "data")
