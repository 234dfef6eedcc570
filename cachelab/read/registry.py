"""Every descriptor, and what follows from them."""

from cachelab.model.profile import Profile
from cachelab.read.agents import AGENTS
from cachelab.read.usage import SOURCES

DESCRIPTORS = AGENTS | SOURCES
LINES = [lines for each in DESCRIPTORS.values() for lines in each.lines]
DOCUMENTS = [document for each in DESCRIPTORS.values() for document in each.documents]
DATABASES = [database for each in DESCRIPTORS.values() for database in each.databases]


def profile(agent: str) -> Profile:
    """Return an agent's profile. An archive from a later release may name one of which nothing is known."""
    return DESCRIPTORS.get(agent) or Profile(name=agent, title=agent)
