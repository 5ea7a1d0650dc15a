"""The licence of each corpus, as the bibliography gives it."""

LICENCES = {
    "mnli": "Mostly the OANC's terms; some fiction is CC BY 3.0 or CC BY-SA 3.0",
    "snli": "CC BY-SA 4.0",
    "anli": "CC BY-NC 4.0",
    "dnli": "None stated",
    "dnc": "By subset; some are non-commercial and some state none",
    "hans": "MIT",
    "breaking_nli": "CC BY-SA 4.0",
    "stress_antonym": "None stated",
    "rte": "None found",
    "sick": "CC BY-NC-SA 3.0",
    "scitail": "Apache-2.0 on the code; not confirmed for the data",
    "diagnostic": "None found",
    "litl_baseline": "None stated",
    "litl_lots": "None stated",
    "litl_litl": "None stated",
    "robust_nli": "MIT on the repository; assume that the terms of its sources apply",
    "monli": "None stated; built from SNLI",
    "nan_nli": "None stated",
    "counterfactual_snli": "Apache-2.0; SNLI is CC BY-SA 4.0",
    "wanli": "CC BY 4.0",
    "fever_symmetric": "CC BY-SA 3.0",
    "vitaminc": "CC BY-SA 3.0",
    "stress_numerical": "None stated",
    "wice": "ODC-BY; the texts keep their own terms",
    "qags": "None stated; the texts are from CNN/DM and XSum",
    "ragtruth": "MIT; the texts keep their own terms",
    "contractnli": "CC BY 4.0",
    "factcg": "MIT on the repository; the texts keep their own terms",
}
# The models that nlikit's own checker was tried on, as their cards say.
MODEL_LICENCES = {
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0": "MIT; it was itself trained on data of mixed terms, among "
    "them ANLI, which is non-commercial",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "MIT; it was itself trained on MNLI, FEVER, and ANLI, "
    "which is non-commercial",
}
# The corpora of which all or a part may not be used commercially.
NON_COMMERCIAL = ("anli", "dnc", "sick")
