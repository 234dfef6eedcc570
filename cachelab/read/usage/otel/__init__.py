"""OpenTelemetry's JSON lines, as the collector's file exporter writes them."""

from cachelab.read.descriptor import Descriptor
from cachelab.read.usage.otel.reader import Reader

DESCRIPTOR = Descriptor(
    name="otel",
    title="OpenTelemetry",
    lines=(Reader,),
    always=("start", "final_output"),
    sometimes=("writes", "one_hour_writes"),
)
