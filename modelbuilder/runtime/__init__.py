"""All that scoring needs: it reads cells and runs models. Exports carry it as it is, so its imports are relative."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Otherwise onnxruntime reports its use to its makers.
