import pandas as pd
import pytest
import tiny

from nlikit.chapters.documents import in_one_window
from nlikit.checking.reading import Reading
from nlikit.checking.windows import FOR_TRAINING
from nlikit.models.load import load_classifier


def test_the_base_models_step_reads_the_window_of_a_trained_checker(tmp_path):
    classifier = load_classifier(str(tiny.save(tiny.classifier(seed=1), tmp_path / "model")))
    rows = tiny.cued_pairs(6)
    pairs = pd.DataFrame({"premise": "\n\n".join(rows.premise), "hypothesis": rows.hypothesis})
    supports = in_one_window(classifier, pairs)

    assert supports != pytest.approx(Reading("claims").predict(classifier, pairs).entailment.tolist())
    classifier.network.model.config.trained_window = list(FOR_TRAINING)
    assert supports == pytest.approx(Reading("claims").predict(classifier, pairs).entailment.tolist())
