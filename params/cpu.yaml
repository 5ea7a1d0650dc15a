# The published book: real corpora, at sizes that two cores can train and score.
profile:
  name: cpu
  official: false  # The recording was made without the authors' merged file, so the same sets are rebuilt.
  vectors: glove.6B.100d
  seeds: [0, 1, 2]
  test_rows: 1000
  dev_rows: 500

  learners:
    InferSent:
      network: {model: infersent, hidden: 96, vectors: &glove {name: glove.6B.100d}}
      training: &quick {epochs: 1, batch: 64, rate: 3.0e-3, warmup: 0.02, weight_decay: 0, clip: 5, checks: 4}
      rows: 76800
    DAM:
      network: {model: dam, hidden: 100, dropout: 0, vectors: *glove}
      training: {<<: *quick, epochs: 2}
      rows: 76800
    ESIM:
      network: {model: esim, hidden: 48, dropout: 0.1, vectors: *glove}
      training: *quick
      rows: 76800
    MiniLM-cold:  # No NLI in its pretraining.
      network: {model: cross-encoder/ms-marco-MiniLM-L6-v2, dropout: 0}
      training: {epochs: 1, rate: 1.5e-4, checks: 5}
      rows: 9600
    MiniLM-upper:  # The same, with its lower half frozen.
      network: {model: cross-encoder/ms-marco-MiniLM-L6-v2, frozen_layers: 3, dropout: 0}
      training: {epochs: 1, rate: 3.0e-4, checks: 2}
    RoBERTa-upper:  # No NLI either. Of its lower nine layers, seven are computed once for all runs.
      network: {model: FacebookAI/roberta-base, layers: 9, frozen_layers: 7, dropout: 0}
      training: {epochs: 1, rate: 4.0e-4, checks: 1}
      rows: 12800
      for_other_models: MiniLM-warm
    RoBERTa-corpora:  # For mixtures of corpora, with one trained layer and two checkpoints to choose from.
      network: {model: FacebookAI/roberta-base, layers: 8, frozen_layers: 7, dropout: 0}
      training: {epochs: 2, rate: 4.0e-4, checks: 2}
      for_other_models: MiniLM-upper
    MiniLM-corpora:  # MiniLM-cold, trained in the same way.
      network: {model: cross-encoder/ms-marco-MiniLM-L6-v2, layers: 5, frozen_layers: 4, dropout: 0}
      training: {epochs: 2, rate: 8.0e-4, checks: 2}
    MiniLM-warm:  # Already trained on SNLI and MNLI. The last step is kept: selection would favour the start.
      network: {model: cross-encoder/nli-MiniLM2-L6-H768, frozen_layers: 4, dropout: 0}
      training: {epochs: 1, rate: 5.0e-5, checks: 1}
      rows: 3200
    MiniLM-top:  # The same, with only its top layer trained, which is ten times as fast.
      network: {model: cross-encoder/nli-MiniLM2-L6-H768, frozen_layers: 5, dropout: 0}
      training: {epochs: 1, rate: 2.0e-4, checks: 1}
      rows: 12800
    MiniLM-hypothesis:
      network: {model: cross-encoder/ms-marco-MiniLM-L6-v2, frozen_layers: 0, dropout: 0}
      training: {epochs: 1, rate: 1.5e-4, checks: 1}
      rows: 12800

  benchmark:
    baselines: [InferSent, DAM, ESIM, MiniLM-cold]
    checkpoints:  # and the test rows that each is scored on
      cross-encoder/nli-MiniLM2-L6-H768: 1000
      FacebookAI/roberta-large-mnli: 500
    leaderboard:  # `seen` is from each model's card, and for FLAN-T5 from its collection's list of tasks
      - {checkpoint: {name: cross-encoder/nli-MiniLM2-L6-H768}, seen: "MNLI, SNLI", rows: 1000}
      - {checkpoint: {name: FacebookAI/roberta-large-mnli}, seen: MNLI, rows: 500}
      - {checkpoint: {name: facebook/bart-large-mnli}, seen: MNLI, rows: 150}
      - {checkpoint: {name: cross-encoder/nli-deberta-v3-xsmall}, seen: "MNLI, SNLI", rows: 150}
      - {checkpoint: {name: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli}, seen: "MNLI, FEVER, ANLI", rows: 150}
      - {checkpoint: {name: google/flan-t5-base, prompt: default}, seen: "MNLI, SNLI, ANLI, RTE and more", rows: 150}
    independent_rows: 100

  debias:
    learner: RoBERTa-upper
    <<: &finished  # The sets on which the paper's effects are smallest get the most rows.
      finished_learner: MiniLM-top
      finished_seeds: [0, 1, 2, 3, 4]
      finished_test_rows: {IS-SD: 3000, LI-TS: 3000, ST-LM: 4000, DIAG: null, SICK: 2000, SciTail: null}
    hypothesis_learner: MiniLM-hypothesis
    bias_rows: 76800
    test_rows: {IS-SD: 3000}
    strengths: [0, 0.4, 0.7, 0.9]
    strength_seeds: [0, 1, 2, 3, 4, 5, 6]

  augment:
    learner: RoBERTa-upper
    <<: *finished
    rows: 6400  # Doubled, they are as many as in chapter 2.
    models: {teacher: FacebookAI/roberta-large-mnli, to_english: google/flan-t5-small}
    judge: facebook/bart-large-mnli
    judged_rows: 300
    annotators: [facebook/bart-large-mnli, cross-encoder/nli-MiniLM2-L6-H768, MiniLM-cold]

  merge:
    learner: RoBERTa-corpora
    rows: {DNLI: 4400, ANLI: 2864, SNLI: 9660, MNLI: 6900}  # 1.8% of each
    passes: {DNLI: 10, ANLI: 6, MNLI: 3}  # With fewer, DNLI or ANLI alone is not learnt on dev rows.
    dev_rows: {DNLI: 3200, ANLI: 3200}
    test_rows: {ANLI: 3200}
    independent_rows: 500
    ensemble: [RoBERTa-corpora, MiniLM-corpora, ESIM]
    ensembles: 3

  select:
    learner: MiniLM-cold

  probe:
    model: MiniLM-cold
    rows: 3200

  protocols:
    learner: MiniLM-top
    second_stage: true
    seeds: [0]  # The protocols are compared on ten more models each, with a seed apiece.
    test_rows: {MNLI: 3000, ANLI: 3200}

  harden:
    model: cross-encoder/nli-MiniLM2-L6-H768
    more_models: [cross-encoder/nli-deberta-v3-xsmall]
    recipe: {pairs: {anli: 1500}, replay_sick: true}  # Both are non-commercial, so the default leaves them out.
    test_rows: 3000
    variants:
      the default: {pairs: {anli: 0}, replay_sick: false}
      edits alone: {pairs: {vitaminc: 0, anli: 0, wanli: 0, litl_baseline: 0, litl_lots: 0, litl_litl: 0}}
      real pairs alone:
        pairs: {true clauses: 0, unsupported clauses: 0, swap: 0, roles: 0, modifiers: 0, frames: 0, relatives: 0,
                conjuncts: 0, connectives: 0, entailed overlap: 0}

  own_data:
    model: cross-encoder/nli-MiniLM2-L6-H768
    candidate: cross-encoder/nli-deberta-v3-xsmall
    corpus: litl_baseline
    rows: 200
    long_model: cross-encoder/nli-MiniLM2-L6-H768
    long_rows: 100

  documents:
    model: cross-encoder/nli-MiniLM2-L6-H768
    more_models: [MoritzLaurer/deberta-v3-base-zeroshot-v2.0]
    checker: default
    test_rows: {ContractNLI: 170}
    dev_rows: {RAGTruth-Summary: 80, RAGTruth-QA: 80, RAGTruth-Data2txt: 40, ContractNLI: 150}
    scheme_rows: {WiCE: 100, QAGS: 80, RAGTruth-Summary: 30, RAGTruth-QA: 30, RAGTruth-Data2txt: 20, ContractNLI: 50}
