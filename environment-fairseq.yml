# Optional: for translators in fairseq's format. fairseq needs Python 3.10, so nlikit runs it as a subprocess.
#   conda env create -f environment-fairseq.yml --prefix DIR && export NLIKIT_FAIRSEQ=DIR
name: nlikit-fairseq
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.10
  - fairseq=0.12.3
  - sacremoses
  - sentencepiece
  - pip
  - pip:
      - subword-nmt
