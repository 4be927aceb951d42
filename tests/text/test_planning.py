import numpy as np
import pytest

from modelbuilder.project.runs import TrialRecord
from modelbuilder.project.settings import TrainingSettings
from modelbuilder.trainers.contract import DataSummary, SearchState
from modelbuilder.trainers.encoder.direct import plan_tuning
from modelbuilder.trainers.encoder.language import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, choose_encoder
from modelbuilder.trainers.encoder.spec import SPEC
from modelbuilder.trainers.network.spec import SPEC as NETWORK

ENGLISH = [
    "Where is my parcel?",
    "The café in Köln has charged my card twice",
    "USB-C cable 2m black",
    "ok lar... die die",
    "",
]
OTHERS = {
    "German": ["Wo ist mein Paket?", "Karte gesperrt", "Die Rechnung ist falsch"],
    "Spanish": ["No puedo entrar en mi cuenta", "hola"],
    "French": ["Je ne trouve pas ma facture"],
    "Indonesian": ["Paket saya belum sampai"],
    "Russian": ["Где моя посылка"],
    "Chinese": ["我的 iPhone 坏了"],
    "Thai": ["บัตรหาย"],
}


def test_english_and_a_named_encoder():
    assert choose_encoder(None, {"text": ENGLISH}) == ENGLISH_ENCODER
    assert choose_encoder(None, {"text": ["", "123"]}) == ENGLISH_ENCODER
    assert choose_encoder("my/model", {"text": OTHERS["German"]}) == "my/model"


@pytest.mark.parametrize("language", OTHERS)
def test_other_languages_even_when_mixed_with_english(language):
    assert choose_encoder(None, {"text": OTHERS[language] + ENGLISH[:3]}) == MULTILINGUAL_ENCODER


def propose(trials, left, rows=5000):
    summary = DataSummary(
        rows=rows,
        objective="softmax",
        classes=3,
        folds=5,
        numbers=0,
        cardinalities=[],
        text_columns=["t"],
        text_first=True,
    )
    return SPEC.propose(SearchState(summary, TrainingSettings(), trials, [], None, left, 2, 0))


def ended(proposal, trial_id=1, loss=0.3, **info):
    measured = {"whole": True, "layers": 6, "top_layers": 3, "embedding_seconds": 10, "tokens": 70_000}
    measured |= {"token_limit": 256, "max_tokens": 256, "longest": 300}
    about = {"trainer": "encoder", "name": "", "status": "done", "seconds": 1, "finished_at": 1}
    return TrialRecord(id=trial_id, settings=proposal.settings, first_fold_loss=loss, info=measured | info, **about)


@pytest.mark.parametrize(
    ("left", "rows", "expected"),
    [
        (10, 5000, None),
        (60, 5000, (False, 1)),
        (60, 1000, None),
        (140, 5000, (True, 1)),
        (200, 1000, (False, 5)),
        (900, 5000, (True, 5)),
    ],
)
def test_fine_tuning_is_as_thorough_as_the_measured_speed_allows(left, rows, expected):
    proposal = propose([ended(propose([], 100))], left, rows)
    assert (proposal and (proposal.settings["all_layers"], proposal.folds)) == expected


def test_tuning_goes_further_only_if_it_paid_and_there_is_much_more_time():
    frozen = ended(propose([], 100))
    first = propose([frozen], 60)
    assert propose([frozen, ended(first, 2, loss=0.25)], 900)
    assert not propose([frozen, ended(first, 2, loss=0.25)], 70)
    assert not propose([frozen, ended(first, 2, loss=0.5)], 900)


def test_time_that_is_left_after_all_layers_goes_to_more_epochs_if_tuning_helped():
    frozen = ended(propose([], 100))
    thorough = propose([frozen], 3000)
    longer = propose([frozen, ended(thorough, 2, loss=0.25)], 2000)
    assert (thorough.settings["epochs"], longer.settings["epochs"]) == (4, 10)
    assert not propose([frozen, ended(thorough, 2, loss=0.31)], 2000)
    assert not propose([frozen, ended(thorough, 2, loss=0.25), ended(longer, 3, loss=0.2)], 9000)


def test_training_longer_first_reads_what_was_cut():
    hurried = ended(propose([], 30), token_limit=64)
    assert propose([hurried], 300).settings["kind"] == "frozen"


def test_many_texts_are_tuned_on_at_once_and_again_only_with_much_more_time():
    assert "may_tune" not in propose([], 100, rows=20_000).settings
    assert "may_tune" not in propose([], None, rows=40_000).settings
    first = propose([], 100, rows=40_000)
    assert first.settings["may_tune"] and not SPEC.safer(first.settings)["may_tune"]
    hurried = ended(first, tuned=True, whole=False)
    assert not propose([hurried], 150, rows=40_000)
    assert propose([hurried], 300, rows=40_000).settings["may_tune"]
    assert not propose([ended(first, tuned=True)], 3000, rows=40_000)


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [(9e6, (6, 256)), (3.95e6, (6, 192)), (2.8e6, (4, 96)), (0.7e6, (3, 64)), (0.3e6, None)],
)
def test_direct_tuning_gives_up_the_longest_texts_then_layers_then_length(tokens, expected):
    plan = plan_tuning(np.array([90] * 95 + [900] * 5), 256, 6, tokens, to_score=1000, keep_layers=False)
    assert (plan and (plan.layers, plan.token_limit)) == expected


def test_direct_tuning_for_classes_keeps_every_layer_or_is_not_tried():
    assert plan_tuning(np.full(100, 20), 256, 6, 5e5, to_score=1000, keep_layers=True).layers == 6
    assert plan_tuning(np.full(100, 20), 256, 6, 3e5, to_score=1000, keep_layers=True) is None


def test_a_second_bag_of_n_grams_leaves_its_core_to_an_encoder_on_many_texts():
    summary = DataSummary(rows=40_000, objective="softmax", classes=3, folds=1, text_first=True)
    first = NETWORK.propose(SearchState(summary, TrainingSettings(), [], [], None, 100, 2, 0))
    done = [ended(first, epochs=4).model_copy(update={"rows": 36_000, "loss": 0.3})]
    assert not NETWORK.propose(SearchState(summary, TrainingSettings(), done, [], 0.3, 100, 2, 0))
    assert NETWORK.propose(SearchState(summary, TrainingSettings(offline=True), done, [], 0.3, 100, 2, 0))
    spare = [
        NETWORK.propose(SearchState(summary, TrainingSettings(), done * n, [], 0.1, 100, 2, 0, spare=True))
        for n in (1, 4, 5)
    ]
    assert [each and each.settings["epochs"] for each in spare] == [12, 48, None]


def test_what_cannot_be_tuned_is_left_frozen():
    assert not propose([ended(propose([], 100), layers=0)], 100)
    assert not propose([ended(propose([], 100), whole=False)], 100)
