"""The tags that a furnace has sent on one topic, and the limit on their number."""

from collections.abc import Callable, Iterator, Sequence, Set

from pydantic import BaseModel

from tuyere.messages.blocks import Block, tags_with_values, unstack
from tuyere.messages.codec import encode
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.results import Reject, Result, SeenTags
from tuyere.messages.schemas import Observation, Readings, Record
from tuyere.plant import tag_limit
from tuyere.plant.tags import known_tag
from tuyere.streams.state import TagSet

# Given a furnace and a topic, returns the tags that are kept even beyond the limit, besides Tuyere's own.
WantedTags = Callable[[str, str], Set[str]]


class TagRegistry(BaseModel):
    tags: TagSet = set()

    def apply_limit(self, messages: Sequence[Block | Record | RecordBlock], wanted: WantedTags) -> list[Result]:
        """Return what to store: the messages without any tags beyond the limit, and the tag list if it has grown."""
        results: list[Result] = []
        count_before = len(self.tags)
        wanted_tags: Set[str] | None = None
        for message in messages:
            if self._admit_all(message):
                results.append(message)
                continue
            wanted_tags = wanted(message.furnace, message.topic) if wanted_tags is None else wanted_tags
            for row in unstack([message]):
                results += self._admit_some(row, wanted_tags)
        if len(self.tags) > count_before:
            results.append(SeenTags(messages[0].furnace, messages[0].topic, sorted(self.tags)))
        return results

    def _admit_all(self, message: Block | Record | RecordBlock) -> bool:
        """Add the message's tags if there is room for all of them, and return whether there was."""
        if isinstance(message, Block) and self.tags.issuperset(message.tags):
            return True
        new = tags_with_values(message) - self.tags
        if new and len(self.tags) + len(new) > tag_limit.MAX_TAGS_KEPT:
            return False
        self.tags.update(new)
        return True

    def _admit_some(self, message: Observation, wanted_tags: Set[str]) -> Iterator[Result]:
        """Yield a reject if any tags are beyond the limit, and then the message without them."""
        room = max(0, tag_limit.MAX_TAGS_KEPT - len(self.tags))
        self.tags.update(sorted(message.values.keys() - self.tags)[:room])
        beyond = message.values.keys() - self.tags
        self.tags.update(tag for tag in beyond if tag in wanted_tags or known_tag(tag))
        if excess := beyond - self.tags:
            reason = tag_limit.too_many_tags_message(message.furnace, excess)
            yield Reject(message.topic, reason, encode(message), furnace=message.furnace)
            kept = {tag: value for tag, value in message.values.items() if tag in self.tags}
            message = message.model_copy(update={"values": kept})
        yield Block.from_readings(message) if isinstance(message, Readings) else message
