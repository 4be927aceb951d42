"""What someone might write in an hour for each scenario of `text_scenarios.py`. Each gives the test's predictions."""

import json
import re
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC
from text import transformers_encoder

from modelbuilder.trainers.encoder.language import ANSWERING_ENCODER

QUESTIONS_AT_ONCE, LONGEST_ANSWER = 8, 30


def tf_idf_with_svms(train: pd.DataFrame, test: pd.DataFrame) -> list[str]:
    """One linear SVM for each label. A row that none of them claims gets its likeliest label."""
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    labels = train["labels"].str.get_dummies("|")
    model = make_pipeline(make_union(words, characters), OneVsRestClassifier(LinearSVC(C=0.2, dual=True)))
    margins = model.fit(train["text"], labels).decision_function(test["text"])
    return ["|".join(labels.columns[row >= min(0, row.max())]) for row in margins]


def frozen_minilm_cosine(train: pd.DataFrame, test: pd.DataFrame) -> list[float]:
    first, second = (transformers_encoder()(test[column].tolist()) for column in ("text_a", "text_b"))
    return (first * second).sum(axis=1).tolist()


def names_from_training(train: pd.DataFrame, test: pd.DataFrame) -> list[str]:
    """Look up the entities of the training texts, the longest first, each as its commonest kind."""
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    for text, spans in zip(train["text"], train["spans"], strict=True):
        for start, end, kind in spans:
            kinds[text[start:end]][kind] += 1
    names = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(kinds, key=len, reverse=True)))})(?!\w)")
    found = ([[*each.span(), kinds[each[0]].most_common(1)[0][0]] for each in names.finditer(t)] for t in test["text"])
    return [json.dumps(spans) for spans in found]


def untuned_reader(train: pd.DataFrame, test: pd.DataFrame) -> list[str]:
    """The default reader through transformers, on every core. It always answers, from a passage's first 512 tokens."""
    import torch
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(ANSWERING_ENCODER)
    model, said = AutoModelForQuestionAnswering.from_pretrained(ANSWERING_ENCODER).eval(), {}
    by_length = test.iloc[np.argsort(test["context"].str.len().to_numpy())]
    for first in range(0, len(test), QUESTIONS_AT_ONCE):
        rows = by_length[first : first + QUESTIONS_AT_ONCE]
        cut = {"truncation": "only_second", "max_length": 512, "padding": True, "return_tensors": "pt"}
        batch = tokenizer(rows["question"].tolist(), rows["context"].tolist(), **cut)
        with torch.inference_mode():
            output = model(**batch)
        for at, (row, passage) in enumerate(rows["context"].items()):
            inside = np.flatnonzero([each == 1 for each in batch.sequence_ids(at)])
            sums = np.add.outer(output.start_logits[at].numpy()[inside], output.end_logits[at].numpy()[inside])
            allowed = np.tril(np.triu(np.ones_like(sums, bool)), LONGEST_ANSWER)
            start, end = inside[list(divmod(np.where(allowed, sums, -np.inf).argmax(), len(inside)))].tolist()
            said[row] = passage[batch.token_to_chars(at, start).start : batch.token_to_chars(at, end).end]
    return [said[row] for row in test.index]
