"""The corpora that nlikit can download. Each has a function that yields a split's routes."""

import csv
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

import pandas as pd

from nlikit.data.download import Corpus, File, Part, Route, github, hub
from nlikit.data.download.challenges import CHALLENGE_CORPORA, STRESS_TESTS
from nlikit.data.download.documents import DOCUMENT_CORPORA, FACTCG
from nlikit.data.files import read_lines
from nlikit.data.labels import CLASSES, ENTAILMENT_OR_NOT
from nlikit.data.pairs import COLUMNS

PHENOMENA = ("lexical_semantics", "predicate_argument_structure", "logic", "knowledge")

_NOT_OR_ENTAILMENT = ENTAILMENT_OR_NOT[::-1]
_DNC = partial(github, "decompositional-semantics-initiative/DNC", "1aca8f2387681e7f661db316a5e21cc71305fa00")


def _hub_name(split: str) -> str:
    return split.replace("dev", "validation")


def mnli(split: str) -> Iterator[Route]:
    archive = File(
        "https://cims.nyu.edu/~sbowman/multinli/multinli_1.0.zip",
        "sha256:049f507b9e36b1fcb756cfd5aeb3b7a0cfcb84bf023793652987f7e7e0957822",
    )
    yield Route([hub("nyu-mll/multi_nli", f"data/{_hub_name(split)}", CLASSES)])
    yield Route([Part(archive, f"multinli_1.0_{split}.jsonl")])


def snli(split: str) -> Iterator[Route]:
    site = "https://nlp.stanford.edu/projects/snli"
    if split == "test_hard":
        yield Route([Part(File(f"{site}/snli_1.0_test_hard.jsonl"))])
        return
    archive = File(
        f"{site}/snli_1.0.zip", "sha256:afb3d70a5af5d8de0d9d81e2637e0fb8c22d1235c2749d83125ca43dab0dbd3e"
    )
    yield Route([hub("stanfordnlp/snli", f"plain_text/{_hub_name(split)}", CLASSES)])
    yield Route([Part(archive, f"snli_1.0_{split}.jsonl")])


def anli(split: str) -> Iterator[Route]:
    site, rounds = "https://dl.fbaipublicfiles.com/anli", (1, 2, 3)
    checksum = "sha256:16ac929a7e90ecf9093deaec89cc81fe86a379265a5320a150028efe50c5cde8"
    yield Route([hub("facebook/anli", f"plain_text/{split}_r{n}", CLASSES, round=n) for n in rounds])
    for archive in (File(f"{site}/anli_v1.0.zip"), File(f"{site}/anli_v0.1.zip", checksum)):
        yield Route([Part(archive, f"R{n}/{split}.jsonl", tags={"round": n}) for n in rounds])


def dnli(split: str) -> Iterator[Route]:
    def of_split(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[rows["partof"].str.strip() == split]

    archive = _DNC("inference_is_everything.zip", "git:3e5176524c5c5abfbdd86581b09fb2315267c17d")
    subsets = ("dpr", "fnplus", "sprl")
    copies = [
        hub("pietrolesci/recast_white", f"data/{name}", _NOT_OR_ENTAILMENT, subset=name) for name in subsets
    ]
    yield Route(copies, of_split)
    yield Route(
        [
            Part(
                archive,
                f"{name}_data.txt",
                columns="label=entailed",
                parse=_key_value_records,
                tags={"subset": name},
            )
            for name in subsets
        ],
        of_split,
    )


def _key_value_records(path: Path) -> pd.DataFrame:
    """Lines of `key: value`, with a blank line between records."""
    blocks = (lines for filled, lines in groupby(map(str.strip, read_lines(path)), bool) if filled)
    fields = ((line.partition(":") for line in lines) for lines in blocks)
    return pd.DataFrame({key: value.strip() for key, _, value in record} for record in fields)


def dnc(split: str) -> Iterator[Route]:
    def part(subset: str, shard: str) -> Part:
        file = _DNC(f"{split}/recast_{subset}_data{shard}.json")
        # In kg_relations, `label` is a rating from 1 to 5.
        return Part(file, order=_NOT_OR_ENTAILMENT, columns="label=binary-label", tags={"subset": subset})

    subsets = [
        "factuality",
        "kg_relations",
        "megaveridicality",
        "ner",
        "puns",
        "sentiment",
        "verbcorner",
        "verbnet",
    ]
    subsets += ["winogender"] if split == "test" else []
    shards = {"ner": ("_1", "_2")} if split == "train" else {}
    yield Route([part(subset, shard) for subset in subsets for shard in shards.get(subset, [""])])


def hans(split: str) -> Iterator[Route]:
    file = github(
        "tommccoy1/hans",
        "7299f6f657089ce06a0f98e7e81f8d0f5b7741ce",
        "heuristics_evaluation_set.txt",
        "sha256:c55b62feef9913070e88f38938dc2492018c945ac81f70139346472494124e79",
    )
    yield Route([Part(file)])


def breaking_nli(split: str) -> Iterator[Route]:
    archive = github(
        "BIU-NLP/Breaking_NLI",
        "8a7658c1ce6b732f4e8af3b06560f1a13b8b18b0",
        "breaking_nli_dataset.zip",
        "sha256:b209e8d4ab15bcd8a5fc76be1c70452e4e253a92eaccb1c66c0b1b973e445371",
    )
    yield Route([Part(archive, "dataset.jsonl")])


def stress_antonym(split: str) -> Iterator[Route]:
    """The hub's `stress_tests_nli` is no route: it mixes up the matched and mismatched files."""
    yield Route([Part(STRESS_TESTS, "multinli_0.9_antonym_mismatched.jsonl")])


def rte(split: str) -> Iterator[Route]:
    archive = File(
        "https://dl.fbaipublicfiles.com/glue/data/RTE.zip",
        "sha256:6bf86de103ecd335f3441bd43574d23fef87ecc695977a63b82d5efb206556ee",
    )
    yield Route([hub("nyu-mll/glue", f"rte/{_hub_name(split)}", ENTAILMENT_OR_NOT)])
    yield Route([Part(archive, f"{split}.tsv")])


def sick(split: str) -> Iterator[Route]:
    def of_split(rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.assign(**{column: rows[column].str.strip() for column in rows.select_dtypes("str")})
        rows = rows[rows["semeval_set"] == split.replace("dev", "trial").upper()]
        return rows.assign(relatedness=rows["relatedness_score"].astype(float).round(3))

    archive = File(
        "https://zenodo.org/record/2787612/files/SICK.zip?download=1",
        "sha256:da272af924399fc2de4889ed55383e38822c10d16c4a949a89d597d09a0b7912",
    )
    yield Route([Part(archive, "SICK.txt")], of_split)


def scitail(split: str) -> Iterator[Route]:
    archive = File(
        "http://data.allenai.org.s3.amazonaws.com/downloads/SciTailV1.1.zip",
        "sha256:3fccd37350a94ca280b75998568df85fc2fc62843a3198d644fcbf858e6943d5",
    )
    three_way = "neutral=neutral"  # as the paper scores it
    headless = partial(
        pd.read_csv, sep="\t", names=COLUMNS, quoting=csv.QUOTE_NONE, dtype="str", na_filter=False
    )
    # The hub's `tsv_format` is 499 training rows short.
    config = "snli_format" if split == "train" else "tsv_format"
    yield Route([hub("allenai/scitail", f"{config}/{_hub_name(split)}", three_way)])
    yield Route([Part(archive, f"tsv_format/scitail_1.0_{split}.tsv", three_way, parse=headless)])


def diagnostic(split: str) -> Iterator[Route]:
    yield Route([hub("pietrolesci/glue_diagnostics", "data/test", CLASSES)])
    yield Route([Part(File("https://www.dropbox.com/s/ju7d95ifb072q9f/diagnostic-full.tsv?dl=1"))])


def litl(protocol: str, split: str) -> Iterator[Route]:
    """The hub's `lingnli` is no route: it has no column that is known to tell the protocols apart."""
    folder, dev_name, dev_checksum = {
        "baseline": (
            "1_Baseline",
            "base",
            "e8bc0d73466d008ea4e3b8717c7e7fc651c5e3ecac6dc9d3ddc4ce7a7c20c6f3",
        ),
        "LotS": (
            "2_Ling_on_side",
            "LotS",
            "2ecd9b261abedb436c9919315185e7f2771622b71263a5d6a7fd28cbf13a1e05",
        ),
        "LitL": (
            "3_Ling_in_loop",
            "LitL",
            "a342e4a66686ee9e48e782469fc6a55842d0ac4853ffe15182975ccbd260a9c3",
        ),
    }[protocol]
    file = github(
        "Alicia-Parrish/ling_in_loop",
        "9def304e19161efa3a3959349021e6a7860b0afe",
        f"NLI_data/{folder}_protocol/"
        + (
            f"val_round5_{dev_name}_combined.jsonl"
            if split == "dev"
            else f"train_round5_{protocol}_combined.jsonl"
        ),
        f"sha256:{dev_checksum}" if split == "dev" else None,
    )
    yield Route(
        [Part(file)],
        lambda rows: rows.assign(round=rows["round"].astype("str").str.removeprefix("round").astype(int)),
    )


def robust_nli(split: str) -> Iterator[Route]:
    archive = github(
        "tyliupku/nli-debiasing-datasets",
        "bcd941d1ffc6cecd9928a9227288cbff02bd6201",
        "robust_nli.txt.zip",
        "git:77579fba282e63cf96997c0afabd83152fd28225",
    )
    yield Route([Part(archive, "robust_nli.txt")])


def _litl(protocol: str, train: int, dev: int) -> Corpus:
    sizes = {"train": train, "dev": dev}
    return Corpus(partial(litl, protocol), "Parrish et al. 2021", sizes, ["round", "annotator_labels"])


CORPORA = {
    "mnli": Corpus(
        mnli,
        "Williams et al. 2018",
        {"train": 392_702, "dev_matched": 9_815, "dev_mismatched": 9_832},
        ["genre"],
    ),
    "snli": Corpus(
        snli,
        "Bowman et al. 2015; test_hard by Gururangan et al. 2018",
        {"train": 549_367, "dev": 9_842, "test": 9_824, "test_hard": 3_261},
        ["annotator_labels"],
    ),
    "anli": Corpus(
        anli, "Nie et al. 2020", {"train": 162_865, "dev": 3_200, "test": 3_200}, ["round", "genre"]
    ),
    "dnli": Corpus(
        dnli,
        "White et al. 2017",
        {"train": 249_947, "dev": 31_696, "test": 31_232},
        ["subset"],
        inferred=("train", "dev", "test"),
    ),
    "dnc": Corpus(
        dnc,
        "Poliak et al. 2018",
        {"train": None, "dev": 61_139, "test": 60_797},
        ["subset"],
        inferred=("dev", "test"),
    ),
    "hans": Corpus(hans, "McCoy et al. 2019", {"test": 30_000}, ["heuristic", "subcase", "template"]),
    "breaking_nli": Corpus(breaking_nli, "Glockner et al. 2018", {"test": 8_193}, ["category"]),
    "stress_antonym": Corpus(stress_antonym, "Naik et al. 2018", {"test": 1_734}, ["genre"]),
    "rte": Corpus(rte, "The RTE challenges, as in Wang et al. 2019", {"train": 2_490, "dev": 277}),
    "sick": Corpus(sick, "Marelli et al. 2014", {"train": 4_439, "dev": 495, "test": 4_906}, ["relatedness"]),
    "scitail": Corpus(scitail, "Khot et al. 2018", {"train": 23_596, "dev": 1_304, "test": 2_126}),
    "diagnostic": Corpus(diagnostic, "Wang et al. 2019", {"test": 1_104}, [*PHENOMENA, "domain"]),
    "litl_baseline": _litl("baseline", train=14_997, dev=2_478),
    "litl_lots": _litl("LotS", train=14_990, dev=2_468),
    "litl_litl": _litl("LitL", train=14_996, dev=2_425),
    "robust_nli": Corpus(robust_nli, "Liu et al. 2020", {"test": 114_754}, ["split"]),
    **CHALLENGE_CORPORA,
    **DOCUMENT_CORPORA,
    "factcg": FACTCG,
}
