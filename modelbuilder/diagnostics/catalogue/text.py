"""Declares the diagnostics about pretrained encoders, long texts and GPUs."""

from modelbuilder.diagnostics.entry import note, warning

ENCODER_UNAVAILABLE = warning(
    "encoder-unavailable",
    "The pretrained encoder is not available",
    "The encoder {name:quoted} cannot be used: {reason}.",
    "{advice} The other trainers do not need it.",
    "The encoder trainer starts from a pretrained model, which is downloaded once from the Hugging Face hub or read "
    "from a folder. It needs config.json, tokenizer.json and weights as safetensors, and code that comes with a model "
    "is never run. A saved project holds all that it needs of the encoder, so only training is affected.",
    {
        "name": "sentence-transformers/all-MiniLM-L6-v2",
        "reason": "it has not been downloaded, and the model hub did not answer",
        "advice": "Connect to the internet and train again, or name a folder that holds the model.",
    },
)
NO_STRONGER_ENCODER = ENCODER_UNAVAILABLE.variant(
    severity="note",
    message="The larger encoder {name:quoted} could not be had, so {usual:quoted} is used alone.",
    help="Train again with an internet connection. If that does not help, name it as the encoder to see the cause.",
    example={"name": "sentence-transformers/all-mpnet-base-v2", "usual": "sentence-transformers/all-MiniLM-L6-v2"},
)
ENCODER_DOWNLOAD = note(
    "encoder-download",
    "The encoder needs a download",
    "The pretrained encoder {name:quoted} ({megabytes:,} MB) comes from the Hugging Face hub, and is downloaded once.",
    "That does not count against the time, and none of your data is sent. Pass --offline to train without it.",
    "The encoder trainer starts from a pretrained model. It is kept in the Hugging Face cache for later runs.",
    {"name": "sentence-transformers/all-MiniLM-L6-v2", "megabytes": 91},
)
ENCODER_TOO_SLOW = note(
    "encoder-too-slow",
    "The encoder needs more time",
    "The pretrained encoder had time for {count:# text|# texts} of {total:,}.",
    "Reading them all takes about {seconds:,.0f} seconds on this machine. A longer run may give a better model.",
    "An encoder reads far fewer texts a second than an n-gram model does, so with many texts and little time it learns "
    "from a sample, or sits the run out. The other trainers still learn from all the rows.",
    {"count": 4000, "total": 60000, "seconds": 900},
)
TEXTS_CUT = note(
    "texts-cut",
    "Long texts were cut",
    "{count:# text is|# texts are} longer than the {tokens} word pieces that the encoder reads; it sees the beginning.",
    "Put what matters first, or give more time, which lets it read further. N-gram models read much more of each text.",
    "An encoder's work grows with the length of a text, so it reads as much as the time allows, up to the length that "
    "the pretrained model was made for. Shorter text columns come first, so a title is never lost to a long body.",
    {"count": 212, "tokens": 256},
)
GPU_FULL = note(
    "gpu-fallback",
    "The GPU could not be used in full",
    "The {device} ran out of memory, so training went on with smaller batches.",
    "Nothing is lost but time. Closing other programs that use the GPU may help.",
    "Networks and encoders train on a GPU when there is one. If it fills up they try smaller batches, and if it still "
    "fails they use the CPU.",
    {"device": "GPU (CUDA)"},
)
GPU_FAILED = GPU_FULL.variant(
    message="The {device} {what}, so training went on with the CPU.",
    help="Nothing is lost but time. Closing other programs that use the GPU, or updating its driver, may help.",
    example={"device": "GPU (CUDA)", "what": "failed"},
)
