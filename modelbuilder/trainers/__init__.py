"""The trainers. Each has a light spec, which plans trials and writes ONNX, and a heavy back end, which fits them."""
