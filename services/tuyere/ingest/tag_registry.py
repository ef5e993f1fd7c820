"""The tags that a furnace has sent on one topic."""

from collections.abc import Callable, Sequence, Set

from pydantic import BaseModel, field_serializer

from tuyere.messages.codec import encode
from tuyere.messages.results import Reject, Result, SeenTags
from tuyere.messages.schemas import Observation
from tuyere.plant import tag_limit
from tuyere.plant.tags import known_tag

# Gives the tags of a furnace and topic that are kept beyond the limit, besides Tuyere's own.
Wanted = Callable[[str, str], Set[str]]


def none_wanted(furnace: str, topic: str) -> Set[str]:
    return frozenset()


class TagRegistry(BaseModel):
    tags: set[str] = set()

    def keep(self, observed: Sequence[Observation], wanted: Wanted = none_wanted) -> list[Result]:
        """What to store: the observations, less any tags beyond the limit, and the list of tags if it has grown."""
        results: list[Result] = []
        known = len(self.tags)
        named: Set[str] | None = None
        for seen in observed:
            if not self.tags.issuperset(seen.values):
                room = max(0, tag_limit.MAX_TAGS_KEPT - len(self.tags))
                self.tags.update(sorted(seen.values.keys() - self.tags)[:room])
                if beyond := seen.values.keys() - self.tags:
                    named = wanted(seen.furnace, seen.topic) if named is None else named
                    self.tags.update(tag for tag in beyond if tag in named or known_tag(tag))
                if excess := beyond - self.tags:
                    results.append(
                        Reject(seen.topic, tag_limit.too_many_tags_message(seen.furnace, excess), encode(seen))
                    )
                    seen = seen.model_copy(update={"values": {t: v for t, v in seen.values.items() if t in self.tags}})
            results.append(seen)
        if len(self.tags) > known:
            results.append(SeenTags(observed[0].furnace, observed[0].topic, sorted(self.tags)))
        return results

    @field_serializer("tags")
    def _in_order(self, tags: set[str]) -> list[str]:
        return sorted(tags)
