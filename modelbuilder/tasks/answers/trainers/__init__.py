"""The trainers that answer questions: a quick ranker of our own, and a pretrained reader."""

TRAINERS = {"answer-ranker": f"{__name__}.specs:RANKER", "answer-reader": f"{__name__}.specs:READER"}
