"""What a model card says about a label that is a number."""

import numpy as np

from modelbuilder.engine.export_contents import CardText
from modelbuilder.features.naming import blurred, usual_range
from modelbuilder.features.profile import QUANTILES

_RANGES = "The range holds the true value for about 9 rows in 10 overall, which may not be so for each kind of row."


def number_card(labels: np.ndarray) -> CardText:
    deciles = np.quantile(labels, QUANTILES)
    if not (usual := usual_range(deciles, len(labels))):
        return CardText(limits=[_RANGES])
    low, *_, high = blurred("number", deciles, usual)
    return CardText(data=[f"The label is usually within {low:.15g} to {high:.15g}."], limits=[_RANGES])
