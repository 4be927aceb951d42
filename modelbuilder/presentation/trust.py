"""One of the plain lines that answer "Can I trust this?"."""

from pydantic import BaseModel


class TrustLine(BaseModel, frozen=True):
    topic: str
    text: str
    caution: bool = False  # It gives a reason to doubt the score.
