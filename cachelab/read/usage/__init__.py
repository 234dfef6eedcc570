"""Usage that people's own programs record. Each module with a `DESCRIPTOR` reads one kind of file."""

from cachelab.read.descriptor import Descriptor
from cachelab.read.usage import langfuse, litellm, otel, responses, tables

SOURCES: dict[str, Descriptor] = {
    module.DESCRIPTOR.name: module.DESCRIPTOR for module in (tables, otel, litellm, langfuse, responses)
}
