# The linters.
channels: [conda-forge, nodefaults]
dependencies:
  - clang-22=22.1
  - clang-tools=22.1
  - ruff=0.16
