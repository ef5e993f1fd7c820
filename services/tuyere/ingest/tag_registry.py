"""The tags that a furnace has sent on one topic, and the limit on their number."""

from collections.abc import Callable, Sequence, Set

from pydantic import BaseModel

from tuyere.messages.codec import encode
from tuyere.messages.results import Reject, Result, SeenTags
from tuyere.messages.schemas import Observation
from tuyere.plant import tag_limit
from tuyere.plant.tags import known_tag
from tuyere.streams.state import TagSet

# Given a furnace and a topic, returns the tags that are kept even beyond the limit, besides Tuyere's own.
WantedTags = Callable[[str, str], Set[str]]


class TagRegistry(BaseModel):
    tags: TagSet = set()

    def apply_limit(self, messages: Sequence[Observation], wanted: WantedTags) -> list[Result]:
        """Return what to store: the messages without any tags beyond the limit, and the tag list if it has grown."""
        results: list[Result] = []
        count_before = len(self.tags)
        wanted_tags: Set[str] | None = None
        for message in messages:
            if not self.tags.issuperset(message.values):
                room = max(0, tag_limit.MAX_TAGS_KEPT - len(self.tags))
                self.tags.update(sorted(message.values.keys() - self.tags)[:room])
                if beyond := message.values.keys() - self.tags:
                    wanted_tags = wanted(message.furnace, message.topic) if wanted_tags is None else wanted_tags
                    self.tags.update(tag for tag in beyond if tag in wanted_tags or known_tag(tag))
                if excess := beyond - self.tags:
                    reason = tag_limit.too_many_tags_message(message.furnace, excess)
                    results.append(Reject(message.topic, reason, encode(message)))
                    kept = {tag: value for tag, value in message.values.items() if tag in self.tags}
                    message = message.model_copy(update={"values": kept})
            results.append(message)
        if len(self.tags) > count_before:
            results.append(SeenTags(messages[0].furnace, messages[0].topic, sorted(self.tags)))
        return results
