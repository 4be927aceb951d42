"""Loads a pretrained encoder from its folder."""

from modelbuilder.trainers.encoder.bert.checkpoint import BertConfig
from modelbuilder.trainers.encoder.folder import WEIGHTS, EncoderFolder, unavailable
from modelbuilder.trainers.encoder.model import Encoder
from modelbuilder.trainers.weights import text_array

_TRACED_LAYERS = 2  # All that is seen of a traced graph: its middle and its end.


def load_encoder(folder: EncoderFolder, columns: list[str]) -> Encoder:
    tokenizer = folder.tokenizer()
    pad_id = folder.pad_id(tokenizer)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    try:
        if bert := BertConfig.of(folder.config()):
            weights = bert.read(folder.config(), folder.path / WEIGHTS)
        else:
            from modelbuilder.trainers.encoder.traced.tracer import trace

            weights = trace(folder, pad_id)
    except (KeyError, ValueError, TypeError) as error:
        raise unavailable(folder.name, "its weights are not those that its config.json describes") from error
    if bert and max(tokenizer.get_vocab_size() - 1, pad_id) >= len(weights["words"]):
        raise unavailable(folder.name, "its tokenizer belongs to another model")
    weights["tokenizer"] = text_array(tokenizer.to_str())
    return Encoder(weights, bert.layers if bert else _TRACED_LAYERS, bert, pad_id, columns)
