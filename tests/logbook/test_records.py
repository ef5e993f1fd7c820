"""What the records of typed entries do to the windows and the watermarks."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from support import DAY, HOUR, MINUTE, SECOND, START
from tuyere.logbook.entries import Content, Entry, EntryKind
from tuyere.logbook.records import records_for_change
from tuyere.messages.schemas import Readings, Record, ticks
from tuyere.streams.assembler import WindowAssembler
from tuyere.streams.state import dump_state, load_state
from tuyere.streams.watermarks import WatermarkGenerator
from tuyere.streams.windows import WindowSpec

SPEC = WindowSpec(MINUTE, tags=("x",))
AGES = st.sampled_from([2 * MINUTE, 3 * HOUR, DAY - MINUTE, 2 * DAY, 4 * DAY - MINUTE, 400 * DAY])
STOPPAGES = st.builds(
    lambda age, is_open: Content(EntryKind.STOPPAGE, START - age, None if is_open else START - MINUTE),
    AGES,
    st.booleans(),
)


def first_version(content, at=START):
    return Entry("a", "e", 1, content, "operator", at, "operator", at)


class Feed:
    """A furnace whose watermark is `lag` behind the clock. A step closes after every record, and its state is saved."""

    def __init__(self, lag):
        self.lag = lag
        self.now = START
        self.assembler = WindowAssembler()
        self.off_blast = []
        self.send()

    def send(self, *records):
        for record in *records, None:
            self.now += MINUTE
            time = self.now - self.lag
            messages = [record, Readings(furnace="a", time=time, values={"x": 1}), *ticks("a", time)]
            self.off_blast += self.assembler.advance(filter(None, messages), SPEC).logged_off_blast.tolist()
            self.assembler = load_state(WindowAssembler, dump_state(self.assembler))

    def is_off_blast_in_the_end(self):
        for _ in range(self.lag // MINUTE + 1):
            self.send()
        return self.off_blast[-1]


@settings(max_examples=150)
@given(STOPPAGES, st.lists(STOPPAGES | st.none(), max_size=4), st.sampled_from([0, 8]), st.sampled_from([1, 2]))
def test_only_an_open_stoppage_stops_scoring_whatever_its_corrections_and_repeats(first, changes, lag_min, copies):
    feed = Feed(lag_min * MINUTE)
    before = None
    for content in first, *changes:
        entry = replace(before or first_version(first, feed.now), at=feed.now, is_withdrawn=content is None)
        entry = replace(entry, content=content or entry.content)
        feed.send(*records_for_change(before, entry) * copies)
        before = entry
    if not any(content and content.is_open for content in (first, *changes)):
        assert not any(feed.off_blast)
    if entry.is_withdrawn or not entry.content.is_open:
        assert not feed.is_off_blast_in_the_end()
    elif START - entry.content.start < 3 * DAY:
        assert feed.is_off_blast_in_the_end()


def test_withdrawing_a_stoppage_leaves_the_plants_own_in_force():
    feed = Feed(0 * MINUTE)
    feed.send(Record(type="log", furnace="a", time=START - HOUR, event="off_blast"))
    typed = first_version(Content(EntryKind.STOPPAGE, START), feed.now)
    feed.send(*records_for_change(None, typed))
    feed.send(*records_for_change(typed, replace(typed, is_withdrawn=True, at=feed.now)))
    assert feed.is_off_blast_in_the_end()
    feed.send(Record(type="log", furnace="a", time=START - HOUR))
    assert not feed.is_off_blast_in_the_end()


def test_a_feed_is_learned_and_ticked_alike_with_and_without_typed_entries():
    def learn(typed):
        generator = WatermarkGenerator(5 * SECOND)
        sent = []
        for second in range(0, 600, 10):
            now = START + second * SECOND
            messages = [Readings(furnace="a", time=now - 45 * SECOND, values={"blast_volume": second})]
            for age in typed:
                analysis = Content(EntryKind.ANALYSIS, now - age, values={"hot_metal_si": 0.4})
                for content in analysis, Content(EntryKind.STOPPAGE, now - age):
                    messages += records_for_change(None, first_version(content, now))
            generator.observe([(now, message) for message in messages], second)
            sent += generator.due_ticks(second)
        return sent, generator.take_snapshots(["a"])

    undisturbed = learn([])
    assert len(undisturbed[0]) > 50
    assert learn([-5 * MINUTE, MINUTE, 3 * HOUR, 400 * DAY]) == undisturbed
