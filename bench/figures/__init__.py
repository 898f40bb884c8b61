"""Writes the tables of the README and the manual from recorded runs, and judges new runs by them.

`tables` says which `metric` each figure is. `measure` has the benchmarks in `suites` make a `run`,
`verdict` compares that with its record, and `records` keeps the runs and writes the pages.
"""
