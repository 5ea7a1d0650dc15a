format: jb-book
root: book/index
parts:
  - caption: The study
    chapters:
      - file: notebooks/01_benchmark
      - file: notebooks/02_debias
      - file: notebooks/03_augment
      - file: notebooks/04_merge
      - file: notebooks/05_select
      - file: notebooks/06_probe
      - file: notebooks/07_protocols
      - file: notebooks/08_harden
      - file: notebooks/09_own_data
      - file: notebooks/10_documents
      - file: book/departures
      - file: book/glossary
      - file: book/bibliography
  - caption: Manual
    chapters:
      - file: book/manual/start
      - file: book/manual/check
      - file: book/manual/checker
      - file: book/manual/answer-files
      - file: book/manual/monitor
      - file: book/manual/evaluate
      - file: book/manual/harden
      - file: book/manual/train
      - file: book/manual/notebooks
      - file: book/manual/data
      - file: book/manual/models
      - file: book/manual/statistics
      - file: book/manual/scale
      - file: book/manual/python
      - file: book/manual/reference
