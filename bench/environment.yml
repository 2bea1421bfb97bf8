# The programs that the benchmarks compare against.
channels: [conda-forge, nodefaults]
dependencies:
  - duckdb-cli=1.5.1
