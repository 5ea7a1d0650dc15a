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
      - file: book/departures
      - file: book/glossary
      - file: book/bibliography
  - caption: Manual
    chapters:
      - file: book/manual/start
      - file: book/manual/evaluate
      - file: book/manual/own_data
      - file: book/manual/harden
      - file: book/manual/train
      - file: book/manual/audit
      - file: book/manual/augment
      - file: book/manual/notebooks
      - file: book/manual/python
      - file: book/manual/extending
      - file: book/manual/scale
  - caption: Reference
    chapters:
      - file: book/manual/commands
      - file: book/manual/api
      - file: book/manual/statistics
      - file: book/manual/models
      - file: book/manual/data
      - file: book/manual/files
      - file: book/manual/demo
      - file: book/manual/profiles
      - file: book/manual/store
      - file: book/manual/formats
      - file: book/manual/performance
      - file: book/manual/architecture
