# conda env create -f environment.yml && conda activate nlikit
# conda-forge supplies Python and make. The libraries are those of `make`, at the versions in constraints.txt.
name: nlikit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - make
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
