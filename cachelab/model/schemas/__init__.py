"""The one definition of every public frame and column.

Null means unknown. Rates are percentages, money is US dollars at list prices, and times are UTC.
"""

from cachelab.model.schemas.aggregates import (
    Compare,
    Findings,
    Plan,
    Repriced,
    Spend,
    Summary,
    Triggers,
    Unpriced,
    WhatIf,
)
from cachelab.model.schemas.branches import Entries, Leaves, PrefixChanges, Records, Sessions, Trend
from cachelab.model.schemas.columns import band
from cachelab.model.schemas.context import Pieces, Profile, Prompts
from cachelab.model.schemas.diagnostics import Models, Observations, Problems
from cachelab.model.schemas.requests import Breaks, Misses, Requests
from cachelab.model.schemas.validation import checked, dtypes, from_rows, shaped

__all__ = [
    "Breaks",
    "Compare",
    "Entries",
    "Findings",
    "Leaves",
    "Misses",
    "Models",
    "Observations",
    "Pieces",
    "Plan",
    "PrefixChanges",
    "Problems",
    "Profile",
    "Prompts",
    "Records",
    "Repriced",
    "Requests",
    "Sessions",
    "Spend",
    "Summary",
    "Trend",
    "Triggers",
    "Unpriced",
    "WhatIf",
    "band",
    "checked",
    "dtypes",
    "from_rows",
    "shaped",
]
