# Linters, and the compiler for the fuzz targets.
channels: [conda-forge, nodefaults]
dependencies:
  - clang-22=22.1
  - clang-tools=22.1
  - clangxx=22.1
  - compiler-rt=22.1
  - ruff=0.16
