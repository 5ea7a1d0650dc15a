format: jb-book
root: book/index
parts:
  - caption: The study
    chapters:
      - file: notebooks/01_benchmark
      - file: notebooks/02_debias
  - caption: Manual
    chapters:
      - file: book/manual/commands
      - file: book/manual/python
      - file: book/manual/notebooks
      - file: book/manual/data
      - file: book/manual/files
      - file: book/manual/demo
      - file: book/manual/statistics
      - file: book/manual/store
      - file: book/manual/performance
