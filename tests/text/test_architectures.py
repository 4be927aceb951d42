"""Our graphs of pretrained encoders against transformers' own models."""

import numpy as np
import pytest
import torch
import transformers

from modelbuilder.features.graph import Graph, one_thread_session
from modelbuilder.runtime.windows import WindowCutter, run_windows, window_batch
from modelbuilder.trainers.encoder.bert import checkpoint
from modelbuilder.trainers.encoder.bert.module import BertModule
from modelbuilder.trainers.encoder.folder import EncoderFolder
from modelbuilder.trainers.encoder.inference import BatchEncoder
from modelbuilder.trainers.encoder.model import window_states
from modelbuilder.trainers.pytorch.device import CPU
from tests.support import refused
from tests.text.local_bench import LocalBench
from tests.tiny_encoder import TOKENS, write_tokenizer
from tests.trainers.bench import TrialControl

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.2}
SIZES |= {"vocab_size": len(TOKENS), "max_position_embeddings": 64, "pad_token_id": 0, "intermediate_size": 48}


def saved(kind, folder, loader=transformers.AutoModel):
    torch.manual_seed(0)
    model = loader.from_config(transformers.AutoConfig.for_model(kind, **SIZES)).eval()
    model.save_pretrained(folder)
    write_tokenizer(folder)
    return model.base_model


@pytest.mark.parametrize(
    ("kind", "written_directly"),
    [("bert", True), ("distilbert", True), ("xlm-roberta", True), ("mpnet", True), ("electra", False)],
)
def test_embeddings_agree_with_transformers(tmp_path, kind, written_directly):
    model = saved(kind, tmp_path, transformers.AutoModelForSequenceClassification)
    encoder = EncoderFolder.require(str(tmp_path)).load(["text"])
    assert (encoder.bert is not None) == written_directly
    texts = [np.array(encoder.tokenizer().encode(text).ids) for text in ("late parcel", "", "reset my password please")]
    [(order, (views, _))] = BatchEncoder(encoder, CPU, TrialControl()).encode(texts)
    with torch.no_grad():
        expected = [model(torch.from_numpy(texts[at])[None]).last_hidden_state[0].mean(0) for at in order]
    np.testing.assert_allclose(views[:, 0], np.stack(expected), atol=5e-3)  # Matrices are stored at half precision.


def test_mpnet_s_offsets_fall_into_the_buckets_that_transformers_gives_them():
    offsets = torch.arange(-511, 512)
    expected = transformers.models.mpnet.modeling_mpnet.MPNetEncoder.relative_position_bucket(offsets)
    places = offsets.clamp(-checkpoint.FARTHEST, checkpoint.FARTHEST) + checkpoint.FARTHEST
    assert checkpoint._offset_buckets()[places].tolist() == expected.tolist()


def test_padding_changes_no_text_and_texts_without_a_token_are_no_fault(tiny_encoder):
    encoder = EncoderFolder.require(str(tiny_encoder)).load(["text"])
    batch_encoder = BatchEncoder(encoder, CPU, TrialControl())

    def views(*texts):
        [(order, (found, _))] = batch_encoder.encode([np.array(ids, np.int64) for ids in texts])
        return found[np.argsort(order)]

    texts = [[7, 8], [], [9, encoder.pad_id, 10, 11, 12], [13]]
    np.testing.assert_allclose(views(*texts), np.concatenate([views(ids) for ids in texts]), atol=1e-5)
    assert not views([], []).any()


def test_a_traced_encoder_trains_and_ships(tmp_path):
    saved("electra", tmp_path / "encoder")
    bench = LocalBench("encoder", tmp_path, encoder=str(tmp_path / "encoder"))
    fitted = bench.fit()
    bench.check_onnx_agrees(fitted)
    assert bench.accuracy(fitted) > 0.6


def test_a_model_that_reads_no_text_is_refused(tmp_path):
    saved("vit", tmp_path)
    with refused("encoder-unavailable") as caught:
        EncoderFolder.require(str(tmp_path)).load(["text"])
    assert "not a text encoder" in caught[0].message


@pytest.mark.parametrize("kind", ["bert", "distilbert", "mpnet"])
def test_a_question_and_its_passage_are_read_as_transformers_reads_them(tmp_path, kind):
    model = saved(kind, tmp_path, transformers.AutoModelForQuestionAnswering)
    folder = EncoderFolder.require(str(tmp_path))
    encoder, graph = folder.load(["text"]), Graph()
    cutter = WindowCutter(encoder.tokenizer().to_str(), 32, 8)
    windows = cutter.cut(["late parcel", "reset my password"], ["invoice", "locked account"])
    onnx = graph.finish({"states": (window_states(graph, encoder), np.float32, ["rows", "tokens", "width"])})
    ids, segments = window_batch(windows, encoder.pad_id).values()
    mask = torch.from_numpy(ids != encoder.pad_id)
    with torch.no_grad():
        types = {"token_type_ids": torch.from_numpy(segments)} if kind == "bert" else {}
        expected = model(torch.from_numpy(ids), mask, **types).last_hidden_state[mask]
        in_torch = BertModule(encoder.bert, encoder.weights, 0).states(ids, mask.float(), segments)[mask]
    in_onnx = np.concatenate(run_windows(one_thread_session(onnx), windows, encoder.pad_id))
    np.testing.assert_allclose(in_onnx, expected, atol=1e-2)
    np.testing.assert_allclose(in_torch, in_onnx, atol=1e-4)
    assert (folder.head("qa_outputs")[0].shape, folder.head("classifier")) == ((32, 2), None)
