"""Other people's challenge sets, which the paper does not use."""

from collections.abc import Iterator
from functools import partial

from nlikit.data.download import Corpus, File, Part, Route, github, hub_file

STRESS_TESTS = File(
    "https://drive.usercontent.google.com/download?id=1faGA5pHdu5Co8rFhnXn-6jbBYC2R1dhw&confirm=t",
    saved_as="StressTests.zip",
)


def monli(split: str) -> Iterator[Route]:
    file = partial(github, "atticusg/MoNLI", "5bf388ad66")
    names = ("pmonli", "nmonli_train", "nmonli_test")
    yield Route(
        [Part(file(f"{name}.jsonl"), order="neutral=neutral", tags={"subset": name}) for name in names]
    )


def nan_nli(split: str) -> Iterator[Route]:
    yield Route([Part(github("joey234/nan-nli", "1f84029a53", "data/nan.csv"))])


def counterfactual_snli(split: str) -> Iterator[Route]:
    file = partial(github, "acmi-lab/counterfactually-augmented-data", "6f232a1d2a")
    names = ("original", "revised_premise", "revised_hypothesis")
    yield Route([Part(file(f"NLI/{name}/{split}.tsv"), tags={"subset": name}) for name in names])


def wanli(split: str) -> Iterator[Route]:
    yield Route([Part(hub_file("alisawuffles/WANLI", f"{split}.jsonl"))])


def fever_symmetric(split: str) -> Iterator[Route]:
    path = f"symmetric_v0.2/fever_symmetric_{split}.jsonl"
    yield Route([Part(github("TalSchuster/FeverSymmetric", "fa25d17e73", path))])


def vitaminc(split: str) -> Iterator[Route]:
    part = Part(hub_file("tals/vitaminc", f"{split}.jsonl"))
    yield Route([part], lambda rows: rows.rename(columns={"revision_type": "subset"}))


def stress_numerical(split: str) -> Iterator[Route]:
    yield Route([Part(STRESS_TESTS, "multinli_0.9_quant_hard.jsonl")])


CHALLENGE_CORPORA = {
    "monli": Corpus(monli, "Geiger et al. 2020", {"test": 2_678}, ["subset"]),
    "nan_nli": Corpus(nan_nli, "Truong et al. 2022", {"test": 258}),
    "counterfactual_snli": Corpus(
        counterfactual_snli, "Kaushik et al. 2020", {"dev": 1_000, "test": 2_000}, ["subset"]
    ),
    "wanli": Corpus(wanli, "Liu et al. 2022", {"train": 102_885, "test": 5_000}),
    "fever_symmetric": Corpus(fever_symmetric, "Schuster et al. 2019", {"dev": 708, "test": 712}),
    "vitaminc": Corpus(vitaminc, "Schuster et al. 2021", {"train": 370_653, "test": 55_197}, ["subset"]),
    "stress_numerical": Corpus(stress_numerical, "Naik et al. 2018", {"test": 7_596}),
}
