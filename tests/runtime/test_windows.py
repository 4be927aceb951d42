"""Windows of tokens know their places in the original text, however long and untidy it is."""

import numpy as np
import pytest
from tokenizers.implementations import BertWordPieceTokenizer, ByteLevelBPETokenizer
from tokenizers.processors import RobertaProcessing

from modelbuilder.runtime.windows import WindowCutter
from tests.tiny_encoder import TOKENS

WORD_PIECES = BertWordPieceTokenizer({token: at for at, token in enumerate(TOKENS)}).to_str()
UNTIDY = "  🙂 Parcel\r\n\r\nlate,\u00a0caf\u00e9 \ud83d [SEP] 東京\tinvoice "


def byte_pairs():
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(["a late parcel invoice"], special_tokens=["<s>", "</s>"], show_progress=False)
    tokenizer.post_processor = RobertaProcessing(("</s>", 1), ("<s>", 0), trim_offsets=False)
    return tokenizer.to_str()


@pytest.mark.parametrize("tokenizer", [WORD_PIECES, byte_pairs()], ids=["word pieces", "byte pairs"])
@pytest.mark.parametrize("repeats", [1, 3, 600])
def test_the_own_tokens_cover_every_visible_character_in_order(tokenizer, repeats):
    text = UNTIDY * repeats
    windows = WindowCutter(tokenizer, 24, 8).cut(["", text, " \n"])
    assert {window.text for window in windows} == {1}
    assert max(len(window.ids) for window in windows) <= 24
    places = np.concatenate([window.start + np.arange(len(window.offsets))[window.own] for window in windows])
    assert places.tolist() == list(range(len(places)))
    covered = {at for window in windows for start, end in window.offsets[window.own] for at in range(start, end)}
    assert covered == {at for at, each in enumerate(text) if not each.isspace() and each != "\ud83d"}
    assert all(window.own.start >= 4 for window in windows[1:])


def test_each_window_begins_with_the_question_in_a_segment_of_its_own():
    text = "invoice charge refund payment password account locked"
    windows = WindowCutter(WORD_PIECES, 10, 2).cut([text], ["late parcel"])
    assert [" ".join(TOKENS[each] for each in window.ids) for window in windows] == [
        "[CLS] late parcel [SEP] invoice charge refund payment password [SEP]",
        "[CLS] late parcel [SEP] refund payment password account locked [SEP]",
    ]
    assert windows[1].segments.tolist() == [0] * 4 + [1] * 6
    assert (windows[1].first, text[slice(*windows[1].offsets[0])]) == (4, "refund")


def test_a_long_question_leaves_room_and_a_text_cannot_spell_a_special_token():
    [window] = WindowCutter(WORD_PIECES, 40, 4).cut(["[PAD] [SEP]"], ["late " * 99])
    assert window.first == 22
    assert not {TOKENS[each] for each in window.ids[window.first : -1]} & {"[PAD]", "[SEP]"}
