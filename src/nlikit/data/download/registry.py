"""The corpora that nlikit can download."""

from functools import partial

from nlikit.data.download import routes
from nlikit.data.download.route import Corpus

PHENOMENA = ("lexical_semantics", "predicate_argument_structure", "logic", "knowledge")


def _litl(protocol: str, train: int, dev: int) -> Corpus:
    sizes = {"train": train, "dev": dev}
    return Corpus(partial(routes.litl, protocol), "Parrish et al. 2021", sizes, ["round", "annotator_labels"])


CORPORA = {
    "mnli": Corpus(
        routes.mnli,
        "Williams et al. 2018",
        {"train": 392_702, "dev_matched": 9_815, "dev_mismatched": 9_832},
        ["genre"],
    ),
    "snli": Corpus(
        routes.snli,
        "Bowman et al. 2015; test_hard by Gururangan et al. 2018",
        {"train": 549_367, "dev": 9_842, "test": 9_824, "test_hard": 3_261},
        ["annotator_labels"],
    ),
    "anli": Corpus(
        routes.anli, "Nie et al. 2020", {"train": 162_865, "dev": 3_200, "test": 3_200}, ["round", "genre"]
    ),
    "dnli": Corpus(
        routes.dnli, "White et al. 2017", {"train": 249_947, "dev": 31_696, "test": 31_232}, ["subset"]
    ),
    "dnc": Corpus(
        routes.dnc, "Poliak et al. 2018", {"train": None, "dev": 61_139, "test": 60_797}, ["subset"]
    ),
    "hans": Corpus(routes.hans, "McCoy et al. 2019", {"test": 30_000}, ["heuristic", "subcase", "template"]),
    "breaking_nli": Corpus(routes.breaking_nli, "Glockner et al. 2018", {"test": 8_193}, ["category"]),
    "stress_antonym": Corpus(routes.stress_antonym, "Naik et al. 2018", {"test": 1_734}, ["genre"]),
    "rte": Corpus(routes.rte, "The RTE challenges, as in Wang et al. 2019", {"train": 2_490, "dev": 277}),
    "sick": Corpus(
        routes.sick, "Marelli et al. 2014", {"train": 4_439, "dev": 495, "test": 4_906}, ["relatedness"]
    ),
    "scitail": Corpus(routes.scitail, "Khot et al. 2018", {"train": 23_596, "dev": 1_304, "test": 2_126}),
    "diagnostic": Corpus(routes.diagnostic, "Wang et al. 2019", {"test": 1_104}, [*PHENOMENA, "domain"]),
    "litl_baseline": _litl("baseline", train=14_997, dev=2_478),
    "litl_lots": _litl("LotS", train=14_990, dev=2_468),
    "litl_litl": _litl("LitL", train=14_996, dev=2_425),
    "robust_nli": Corpus(routes.robust_nli, "Liu et al. 2020", {"test": 114_754}, ["split"]),
}
