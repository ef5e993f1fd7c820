"""How many tags a furnace may have on a topic."""

from collections.abc import Iterable

from tuyere.errors import listing

# A producer that makes up a name for each value would otherwise swamp the stores.
MAX_TAGS_KEPT = 5000


def too_many_tags_message(furnace: str, tags: Iterable[str]) -> str:
    return (
        f"{furnace} has its {MAX_TAGS_KEPT:,} tags, so {listing(sorted(tags), 3)} cannot be kept; "
        "name any that matter under [tags] in the config"
    )
