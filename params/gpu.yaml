# The paper's base models, whole and from a cold start, at sizes meant for one GPU. It has not been run.
profile:
  name: gpu
  official: false  # The sets are rebuilt, as under `cpu`, so that the two can be compared.
  vectors: glove.6B.100d
  seeds: [0, 1, 2, 3, 4]
  test_rows: 5000
  dev_rows: 1000

  learners:
    InferSent:
      network: {model: infersent, hidden: 512, vectors: &glove {name: glove.6B.100d}}
      training: &classic {epochs: 3, batch: 256, rate: 2.0e-3, warmup: 0.02, weight_decay: 0, clip: 5, checks: 6}
      rows: 76800
    DAM:
      network: {model: dam, hidden: 200, dropout: 0.1, vectors: *glove}
      training: {<<: *classic, epochs: 5}
      rows: 76800
    ESIM:
      network: {model: esim, hidden: 200, dropout: 0.2, vectors: *glove}
      training: *classic
      rows: 76800
    BERT-base:
      network: {model: google-bert/bert-base-uncased}
      training: {epochs: 2, batch: 128, rate: 7.0e-5, checks: 8}
      rows: 76800
    RoBERTa-base:
      network: {model: FacebookAI/roberta-base}
      training: &gentle {epochs: 2, batch: 128, rate: 4.0e-5, checks: 4}
      rows: 76800
    ModernBERT-base:
      network: {model: answerdotai/ModernBERT-base}
      training: {<<: *gentle, rate: 7.0e-5}
      rows: 76800
    RoBERTa-base-64:  # For a small corpus, which needs more steps.
      network: {model: FacebookAI/roberta-base}
      training: {epochs: 2, batch: 64, rate: 3.0e-5, checks: 2}

  benchmark:
    baselines: [InferSent, DAM, ESIM, BERT-base, RoBERTa-base]
    checkpoints:  # and the test rows that each is scored on
      cross-encoder/nli-MiniLM2-L6-H768: 1000
      FacebookAI/roberta-large-mnli: 500

  debias:
    independent_rows: 1000
    learner: BERT-base
    hypothesis_learner: RoBERTa-base
    bias_rows: 76800
    strengths: [0, 0.4, 0.7, 0.9]
    strength_seeds: [0, 1, 2, 3, 4, 5, 6]

  augment:
    independent_rows: 1000
    learner: BERT-base
    rows: 32000
    models: {teacher: RoBERTa-base, masked_lm: google-bert/bert-base-uncased, to_english: google/flan-t5-small}
    judge: facebook/bart-large-mnli
    judged_rows: 300
    annotators: [facebook/bart-large-mnli, cross-encoder/nli-MiniLM2-L6-H768, cross-encoder/nli-deberta-v3-xsmall]

  merge:
    independent_rows: 1000
    learner: RoBERTa-base
    rows: {DNLI: 17500, ANLI: 2864, SNLI: 38458, MNLI: 27489}  # 7% of each, but 1.8% of ANLI
    passes: {ANLI: 11}  # Two passes over so little of ANLI would be 46 steps.
    dev_rows: {DNLI: 3200, ANLI: 3200}
    ensemble: [RoBERTa-base, BERT-base, ModernBERT-base]
    ensembles: 3

  select:
    learner: BERT-base

  probe:
    model: RoBERTa-base
    rows: 10000

  protocols:
    learner: RoBERTa-base-64

  harden:  # Not in the paper.
    model: RoBERTa-base
    second_model: BERT-base

  own_data:
    model: BERT-base
    candidate: RoBERTa-base
    corpus: litl_baseline
    long_model: RoBERTa-base
    long_rows: 1000

  documents:
    model: cross-encoder/nli-MiniLM2-L6-H768
    more_models: [MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli, MoritzLaurer/deberta-v3-base-zeroshot-v2.0]
    checker: default
