import subprocess
import sys

# LightGBM and torch must never share a process, and other tests load torch into this one.
SCRIPT = """
import numpy as np, onnx, onnxruntime
from modelbuilder.features.graph import Graph
from modelbuilder.trainers.boosting.forest import emit_forest, parse_forest
from modelbuilder.trainers.boosting.library import lightgbm

random = np.random.default_rng(0)
matrix = (random.normal(size=(600, 4)) * [1, 1e-3, 1e9, 1]).astype(np.float32)
matrix[::7, 0], matrix[::5, 3] = np.nan, 0
labels = (np.isnan(matrix[:, 0]) | (matrix[:, 1] > 0)) + (matrix[:, 3] > 0.2) * 1
# Class 3 has no rows, which gives trees of a single leaf.
options = {"objective": "multiclass", "num_class": 4, "verbosity": -1}
booster = lightgbm.train(options, lightgbm.Dataset(matrix, labels), 20)
assert "num_leaves=1\\n" in booster.model_to_string()
forest = parse_forest(booster.model_to_string())

on_edges = np.zeros((len(forest["feature"]), 4), np.float32) + forest["threshold"][:, None]
probes = np.vstack([matrix, on_edges, np.nextafter(on_edges, np.inf), np.where(np.eye(4), np.nan, matrix[1])])
probes = probes[~((probes != 0) & (np.abs(probes) < 1e-30)).any(axis=1)].astype(np.float32)
graph = Graph()
model = onnx.load_from_string(graph.finish({"sum": (emit_forest(graph, "x", forest, 4), np.float64, ["rows", 4])}))
model.graph.input.append(onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["rows", 4]))
ours = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": probes})[0]
print(np.abs(ours - booster.predict(probes, raw_score=True)).max())
"""


def test_the_graph_follows_lightgbm_on_blanks_thresholds_and_single_leaves():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout) < 1e-5
