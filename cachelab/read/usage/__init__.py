"""Usage that people's own programs record."""

from cachelab.read.descriptor import Descriptor

SOURCES = {
    "rows": Descriptor(
        name="rows",
        title="Your own rows",
        always=("start", "writes", "final_output"),
        sometimes=("one_hour_writes", "side_calls"),
    )
}
