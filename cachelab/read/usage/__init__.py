"""Usage that people's own programs record. Each module with a `DESCRIPTOR` reads one kind of file."""

from dataclasses import replace

from cachelab.read.descriptor import Descriptor
from cachelab.read.usage import langfuse, litellm, otel, responses, tables
from cachelab.read.usage.settings import SETTINGS

SOURCES: dict[str, Descriptor] = {
    module.DESCRIPTOR.name: replace(module.DESCRIPTOR, is_program=True, settings=SETTINGS)
    for module in (tables, otel, litellm, langfuse, responses)
}
