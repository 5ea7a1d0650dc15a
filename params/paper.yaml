# The paper's own models on all the data. It needs a GPU.
# The paper gives no hyperparameters. The classic models have their authors'; the transformers have usual ones.
# The hub's weights for XLNet and wmt19-en-de are pickles, so it also needs NLIKIT_TRUST=1.
profile:
  name: paper
  vectors: glove.840B.300d
  seeds: [0, 1, 2]

  learners:
    InferSent:
      network: {model: infersent, vectors: &glove {name: glove.840B.300d}}
      training: &infersent
        {optimiser: sgd, rate: 0.1, schedule: plateau, batch: 64, clip: 5, weight_decay: 0, epochs: 20, checks: 20}
    InferSent+ELMo:
      network: {model: infersent-elmo, vectors: *glove}
      training: *infersent
    DAM:
      network: {model: dam, vectors: *glove}
      training: {optimiser: adagrad, rate: 0.05, schedule: constant, clip: 5, weight_decay: 0, epochs: 100, checks: 100}
    ESIM:
      network: {model: esim, vectors: *glove}
      training: {rate: 4.0e-4, schedule: constant, clip: 10, weight_decay: 0, epochs: 64, checks: 64, patience: 7}
    BERT-base:
      network: {model: google-bert/bert-base-uncased}
      training: {checks: 12}
    BERT-large:
      network: {model: google-bert/bert-large-uncased}
      training: &gentle {rate: 2.0e-5, checks: 12}
    XLNet-base:
      network: {model: xlnet/xlnet-base-cased}
      training: *gentle
    XLNet-large:
      network: {model: xlnet/xlnet-large-cased}
      training: &gentler {rate: 1.0e-5, checks: 12}
    RoBERTa-base:
      network: {model: FacebookAI/roberta-base}
      training: *gentle
    RoBERTa-large:
      network: {model: FacebookAI/roberta-large}
      training: *gentler

  benchmark:
    baselines:
      [InferSent, InferSent+ELMo, DAM, ESIM, BERT-base, BERT-large, XLNet-base, XLNet-large, RoBERTa-base, RoBERTa-large]
    checkpoints:
      FacebookAI/roberta-large-mnli: null

  debias:
    independent_rows: null
    learner: BERT-base
    hypothesis_learner: RoBERTa-base
    strengths: [0, 0.4, 0.7, 0.9]
    strength_seeds: [0, 1, 2, 3, 4, 5, 6]

  augment:
    independent_rows: null
    learner: BERT-base
    models:
      teacher: All4:RoBERTa-large
      masked_lm: google-bert/bert-large-uncased
      to_german: facebook/wmt19-en-de
      to_english: facebook/wmt19-de-en
    judge: All4:RoBERTa-large
    annotators: [BERT-large, XLNet-large, facebook/bart-large-mnli]

  merge:
    independent_rows: null
    learner: RoBERTa-base
    ensemble: [RoBERTa-large, XLNet-large, BERT-large]

  select:
    learner: BERT-base

  probe:
    model: RoBERTa-base

  protocols:
    learner: RoBERTa-large

  harden:  # Not in the paper.
    model: RoBERTa-large
    second_model: BERT-base

  own_data:  # Nor is this.
    model: BERT-base
    candidate: RoBERTa-base
    corpus: litl_baseline
    long_model: RoBERTa-base
    long_rows: 1000

  documents:
    model: cross-encoder/nli-MiniLM2-L6-H768
    more_models: [MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli, MoritzLaurer/deberta-v3-base-zeroshot-v2.0]
    checker: default
