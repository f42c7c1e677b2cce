# PyPI's PyTorch for Linux needs several gigabytes of CUDA libraries.
channels: [conda-forge]
dependencies:
  - python=3.13
  - pytorch-cpu=2.14.1
  - numpy=2.5.4
  - pip
