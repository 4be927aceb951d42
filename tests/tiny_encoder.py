"""A tiny random encoder in a folder, written without torch, so that tests need no download."""

import json
import string

import numpy as np
from safetensors.numpy import save_file
from tokenizers.implementations import BertWordPieceTokenizer

WIDTH, LAYERS, HEADS, POSITIONS = 48, 2, 4, 66
WORDS = "invoice charge refund payment password account locked reset parcel courier late tracking"
CHARACTERS = string.ascii_lowercase + string.digits
TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split(), *CHARACTERS, *(f"##{c}" for c in CHARACTERS)]


def write_tokenizer(folder):
    BertWordPieceTokenizer({token: at for at, token in enumerate(TOKENS)}).save(str(folder / "tokenizer.json"))


def tiny_encoder(folder, heads=None):
    """`heads` gives the number of outputs of each task head that the checkpoint is to have, by its name."""
    random = np.random.default_rng(0)
    words = random.normal(0, 0.1, (len(TOKENS), WIDTH))
    words[5 : 5 + len(WORDS.split())] *= 10  # As if it had learnt that these words matter.
    tensors = {
        "embeddings.word_embeddings.weight": words,
        "embeddings.position_embeddings.weight": random.normal(0, 0.02, (POSITIONS, WIDTH)),
        "embeddings.token_type_embeddings.weight": random.normal(0, 0.2, (2, WIDTH)),
    }
    norms = ["embeddings.LayerNorm"]
    for layer in (f"encoder.layer.{index}" for index in range(LAYERS)):
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
        attention = ("self.query", "self.key", "self.value", "output.dense")
        shapes = {f"attention.{part}": (WIDTH, WIDTH) for part in attention}
        shapes |= {"intermediate.dense": (2 * WIDTH, WIDTH), "output.dense": (WIDTH, 2 * WIDTH)}
        for name, shape in shapes.items():
            tensors[f"{layer}.{name}.weight"] = random.normal(0, 0.05, shape)
            tensors[f"{layer}.{name}.bias"] = random.normal(0, 0.02, shape[0])
    for name in norms:
        tensors |= {f"{name}.weight": random.normal(1, 0.05, WIDTH), f"{name}.bias": random.normal(0, 0.02, WIDTH)}
    for name, outputs in (heads or {}).items():
        tensors |= {f"{name}.weight": random.normal(0, 0.1, (outputs, WIDTH)), f"{name}.bias": np.zeros(outputs)}
    config = {
        "model_type": "bert",
        "vocab_size": len(TOKENS),
        "hidden_size": WIDTH,
        "intermediate_size": 2 * WIDTH,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": HEADS,
        "max_position_embeddings": POSITIONS,
    }
    folder.mkdir(parents=True, exist_ok=True)
    save_file({name: array.astype(np.float32) for name, array in tensors.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    (folder / "README.md").write_text("---\nlicense: mit\n---\n", encoding="utf-8")
    write_tokenizer(folder)
    return folder
