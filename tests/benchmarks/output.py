"""Measure the estimate of missing output: hide the final counts of real responses, and estimate them again.

python -m tests.benchmarks.output LOGS [LOGS ...]
"""

import sys
from functools import cached_property

import polars as pl

import cachelab
from cachelab.analysis.context import output
from cachelab.analysis.enrich.enrichment import Enrichment


class Hidden(Enrichment):
    """As if every response had been logged before its first token."""

    @cached_property
    def compared(self):
        return super().compared.with_columns(early_output=True, output=0, reasoning=None)


def measured(source):
    """Return the number of responses with a final count, their output, and the estimate as a share of that."""
    real = cachelab.load(source)._selection.enrichment
    hidden = Hidden(real.tables, real.prices, real.options)
    final = real.compared.filter(~pl.col("early_output"), ~pl.col("copied"))
    both = final.join(output.missing(hidden.context, hidden.ancestry.entries), "index")
    truth = pl.col("output").sum()
    return both.select(responses=pl.len(), truth=truth, share=pl.col("missing_output").sum() / truth).row(0, named=True)


if __name__ == "__main__":
    for source in sys.argv[1:]:
        print(source, measured(source))
