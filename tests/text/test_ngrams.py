import re
from collections import Counter

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from modelbuilder.features.graph import Graph
from modelbuilder.features.ngrams import tfidf as module
from modelbuilder.features.ngrams.tfidf import Ngrams

TITLES = ["Card not working", "CARD LOST!", "Straße gesperrt", "我的卡丢了", "", "ﬁnal ｂｉｌｌ", "บัตรหาย", "ΟΔΟΣ 12"]
BODIES = [
    "my card is not working, is it?",
    "I lost my card   yesterday\tin town",
    "die Straße ist gesperrt 🙁",
    "请帮我补办一张卡，我的卡丢了",
    "",
    "the final bill is wrong " * 300,
    "[PAD] [END] \x00 ช่วยด้วย",
    "cafe\u0301 café οδος",
]
TEXTS = {"body": BODIES * 2, "title": TITLES * 2}


def scorer(ngrams, weights):
    """As a user of the exported files would run them."""
    graph = Graph()
    model = graph.finish({"scores": (ngrams.emit(graph)(weights), np.float32, ["rows", weights.shape[1]])})
    onnx.checker.check_model(model, full_check=True)
    session = onnxruntime.InferenceSession(model)

    def score(texts, padding=0):
        feed = {}
        for each in graph.inputs:
            joined = [each.separator.join(cells) for cells in zip(*(texts[c] for c in each.columns), strict=True)]
            ids = [one.ids for one in Tokenizer.from_str(graph.files[each.tokenizer]).encode_batch(joined)]
            width = max(map(len, ids)) + padding
            feed[each.name] = np.array([one + [each.pad_id] * (width - len(one)) for one in ids], np.int64)
        return session.run(None, feed)[0]

    score.size = len(model)
    return score


def training_matrix(ngrams, texts):
    """The rows that training would make of these texts."""
    return ngrams._transform(ngrams.settings.read(texts), module._HashCounter(ngrams.settings, ngrams.alphabet))


def random_weights(ngrams):
    return np.random.default_rng(0).uniform(-0.1, 0.1, (len(ngrams.hashes), 3)).astype(np.float32)


@pytest.fixture(scope="module")
def twins():
    ngrams, _ = Ngrams.fit(TEXTS, 3)
    weights = random_weights(ngrams)
    return ngrams, weights, scorer(Ngrams.from_arrays(ngrams.to_arrays()), weights)


def plain_tf_idf(texts):
    """The definition, with strings and dictionaries."""

    def words(text):
        units = ["^", *re.findall(r"\w+|\S", text), "^"]
        return [tuple(units[at : at + size]) for size in (1, 2, 3) for at in range(len(units) - size + 1)]

    def characters(text):
        spaced = [f" {word} " for word in text.split()]
        return [word[at : at + size] for word in spaced for size in (2, 3, 4, 5) for at in range(len(word) - size + 1)]

    blocks = []
    for split in (words, characters):
        counts = [Counter(split(text.lower())) for text in texts]
        shared = {
            gram: texts_with for gram, texts_with in Counter(g for c in counts for g in c).items() if texts_with > 1
        }
        matrix = np.array([[1 + np.log(count[gram]) if gram in count else 0 for gram in shared] for count in counts])
        matrix *= 1 + np.log((1 + len(texts)) / (1 + np.array(list(shared.values()))))
        blocks.append(matrix / np.linalg.norm(matrix, axis=1, keepdims=True) / np.sqrt(2))
    return np.hstack(blocks)


def test_the_matrix_is_tf_idf_of_words_and_characters():
    texts = ["Who is it?", "who was it, who?", "It is  a cat", "a CAT is a cat.", "was it abba", "baab was it."]
    ours, expected = Ngrams.fit({"text": texts}, 2)[1].toarray(), plain_tf_idf(texts)
    assert (ours.shape, ours.dtype) == (expected.shape, np.float32)
    np.testing.assert_allclose(ours @ ours.T, expected @ expected.T, atol=1e-6)


@pytest.mark.parametrize("compact", [False, True])
def test_onnx_gives_the_rows_that_training_saw(compact):
    ngrams, matrix = Ngrams.fit(TEXTS, 3, compact)
    weights = random_weights(ngrams)
    np.testing.assert_allclose(scorer(ngrams, weights)(TEXTS), matrix @ weights, atol=1e-6)


@given(st.lists(st.tuples(*[st.text() | st.text("".join(TITLES + BODIES[-2:]))] * 2), min_size=1, max_size=4))
def test_onnx_agrees_on_any_text(twins, rows):
    ngrams, weights, score = twins
    texts = {"title": [row[0] for row in rows], "body": [row[1] for row in rows]}
    np.testing.assert_allclose(score(texts), training_matrix(ngrams, texts) @ weights, atol=1e-6)


def test_a_row_does_not_depend_on_its_batch_or_padding(twins):
    score = twins[2]
    alone = [
        score({"title": [title], "body": [body]}, padding=3)[0] for title, body in zip(TITLES, BODIES, strict=True)
    ]
    np.testing.assert_allclose(alone, score(TEXTS)[: len(TITLES)], atol=1e-7)


def test_scripts_without_spaces_share_features():
    texts = ["我的卡丢了怎么办", "昨天卡丢了", "包裹还没有到", "为什么包裹没有到"]
    matrix = Ngrams.fit({"text": texts}, 2)[1].toarray()
    assert (matrix @ matrix.T - np.eye(4)).argmax(axis=1).tolist() == [1, 0, 3, 2]


@pytest.mark.parametrize("texts", [[""], ["", ""], ["one text"], ["a", "b"]])
def test_next_to_no_text_still_gives_a_matrix(texts):
    ngrams, matrix = Ngrams.fit({"text": texts}, 3)
    assert matrix.shape == (len(texts), len(ngrams.hashes))
    weights = random_weights(ngrams)
    np.testing.assert_allclose(scorer(ngrams, weights)({"text": texts}), matrix @ weights, atol=1e-6)


def test_many_outputs_cap_the_vocabulary():
    assert len(Ngrams.fit(TEXTS, module.MAX_WEIGHTS // 50)[0].hashes) == 50


def test_under_that_cap_rare_words_come_before_common_fragments():
    names = [f"{first}{second}x" for first in "bcdfg" for second in "aeiou"]
    texts = [f"please tell me about {name}{end}" for name in names for end in ("", " ")]
    ngrams, matrix = Ngrams.fit({"text": texts}, module.MAX_WEIGHTS // 40)
    assert len(np.unique(matrix.toarray(), axis=0)) == len(names)
    weights = random_weights(ngrams)
    np.testing.assert_allclose(scorer(ngrams, weights)({"text": texts}), matrix @ weights, atol=1e-6)


def test_large_data_is_counted_in_chunks_against_a_sample(monkeypatch):
    monkeypatch.setattr(module, "_CHUNK", 3000)
    texts = {"text": [f"{TITLES[row % 7]} {BODIES[row % 8]} {row}" for row in range(60)]}
    ngrams, matrix = Ngrams.fit(texts, 3)
    weights = random_weights(ngrams)
    np.testing.assert_allclose(scorer(ngrams, weights)(texts), matrix @ weights, atol=1e-6)


def test_unused_rows_of_weights_are_left_out_of_the_graph(twins):
    ngrams, weights, whole = twins
    sparse = np.where(np.arange(len(ngrams.hashes))[:, None] % 5, 0, np.tile(weights, 20)).astype(np.float16)
    score = scorer(ngrams, sparse)
    np.testing.assert_allclose(score(TEXTS), training_matrix(ngrams, TEXTS) @ sparse.astype(np.float32), atol=1e-6)
    assert score.size < whole.size + sparse.nbytes / 2


def test_hashes_never_change():
    """Saved models hold them."""
    assert Ngrams.fit({"text": ["ab", "ab"]}, 2)[0].hashes.sum() == 23415077258419


def test_names_from_code_are_split_where_many_texts_have_them():
    joined = ["call getFullPath now", "ÄrgerÜber getFullPath", "HTTPS in Win32Error", "", "a full path error über"]
    apart = ["call get Full Path now", "Ärger Über get Full Path", "HTTPS in Win32 Error", *joined[3:]]
    (ngrams, matrix), (plain, expected) = (Ngrams.fit({"text": texts}, 3) for texts in (joined, apart))
    np.testing.assert_array_equal(matrix.toarray(), expected.toarray())
    weights = random_weights(ngrams)
    score = scorer(Ngrams.from_arrays(ngrams.to_arrays()), weights)
    np.testing.assert_allclose(score({"text": joined}), matrix @ weights, atol=1e-6)
    assert b"splits_names" not in plain.to_arrays()["recipe"].tobytes()
    assert not Ngrams.fit({"text": ["my iPhone", *apart]}, 3)[0].settings.splits_names
