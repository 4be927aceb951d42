import json

import numpy as np

from tests.contract.samples import Sample

SHADES = {"light": 215, "dark": 40, "smudge": 200}  # A smudge has no label, and is easily taken for something light.


def draw(path, things, rng):
    """Write a picture with so many things in a row. Return the kind and the box of each."""
    pixels, boxes = rng.normal(128, 4, (rng.integers(20, 28), 48)), []
    for place in range(things):
        kind, (y, width, height) = rng.integers(3), rng.integers(4, 10, 3).tolist()
        pixels[y : y + height, 12 * place : 12 * place + width] = [*SHADES.values()][kind] + rng.normal(0, 8)
        boxes.append((int(kind), [12 * place, y, width, height]))
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_bytes(b"P5 48 %d 255\n" % len(pixels) + pixels.clip(0, 255).astype(np.uint8).tobytes())
    return boxes


def write(folder):
    rng, images, annotations = np.random.default_rng(0), [], []
    for number in range(60):
        images.append({"id": number, "file_name": f"pictures/{number}.pgm"})
        boxes = draw(folder / "cells" / images[-1]["file_name"], number % 5, rng)
        annotations += [{"image_id": number, "category_id": kind + 1, "bbox": box} for kind, box in boxes if kind < 2]
    categories = [{"id": 1, "name": "light"}, {"id": 2, "name": "dark"}]
    data = folder / "cells" / "cells.json"
    data.write_text(json.dumps({"images": images, "annotations": annotations, "categories": categories}))
    new = [folder / "new" / f"{things}.pgm" for things in range(5)]
    for things, path in enumerate(new):
        draw(path, things, rng)
    return Sample(
        data=data,
        options={},
        trainers="patches",
        good_score=0.8,
        new_data=folder / "new",
        perfect=lambda labels, predicted: labels,
        predict_options={"min_confidence": 0.85},
        new_records=[{"file": str(path)} for path in new],
    )
