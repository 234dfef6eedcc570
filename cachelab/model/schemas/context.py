"""The frames about what fills the context."""

from typing import get_args

import pandera.polars as pa

from cachelab.model.schemas.columns import OfEntry, Time, dollars, maybe, rate, sure
from cachelab.model.vocabulary import Source


class Pieces(OfEntry):
    """Each thing that entered a prompt, with what the selected requests paid to send it and to carry it."""

    time: Time = maybe("When its entry was recorded.")
    file: str = sure("The file that holds it.")
    line: int = sure("Its line there. What the log does not show stands at the request that first had it.", ge=0)
    source: str = sure("Its kind.", isin=get_args(Source))
    name: str = maybe("The tool, the skill, or the kind of injected text.")
    tokens: int = sure("Its size when it entered.", ge=0)
    requests: int = sure("The selected requests whose prompt held it.", ge=1)
    cost: float = dollars("What they paid for it; a partial sum if `unpriced` is above 0.")
    unpriced: int = sure("Those of them that have no price.", ge=0)


class Profile(pa.DataFrameModel):
    """The pieces summed by group, after one column per key, the costliest first."""

    tokens: int = sure("The pieces' sizes, each counted once, for the first request that paid for it.", ge=0)
    cost: float = dollars("What the group's requests paid for them.")
    share: float = rate("Its percentage of all that is priced.")
    pieces: int = sure("The number of pieces, counted as `tokens` are.", ge=0)
    partial: bool = sure("Whether `cost` leaves out requests that have no price.")
