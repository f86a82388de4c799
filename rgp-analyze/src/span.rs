//! Stretches of the time line.

use crate::time::Ticks;

/// From `start` up to `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub(crate) start: Ticks,
    pub(crate) end: Ticks,
}

impl Span {
    pub(crate) const ALWAYS: Self = Self { start: Ticks(Ticks::MIN.0 / 2), end: Ticks(Ticks::MAX.0 / 2) };

    pub(crate) const fn instant(at: Ticks) -> Self {
        Self { start: at, end: at }
    }

    pub(crate) fn len(self) -> Ticks {
        self.end - self.start
    }

    pub(crate) fn is_instant(self) -> bool {
        self.start == self.end
    }

    pub(crate) fn delayed(self, by: Ticks) -> Self {
        Self { start: self.start + by, end: self.end + by }
    }

    /// The least span that covers both.
    pub(crate) fn hull(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// Whether they share an instant, their ends included.
    pub(crate) fn touches(self, other: Self) -> bool {
        self.start <= other.end && other.start <= self.end
    }

    /// The part within `other`; of length 0 if there is none.
    pub(crate) fn within(self, other: Self) -> Self {
        let start = self.start.max(other.start);
        Self { start, end: self.end.min(other.end).max(start) }
    }
}

/// A set of instants, as spans in order that do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Spans {
    spans: Vec<Span>,
    /// The length of the spans before each.
    before: Vec<Ticks>,
}

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut spans: Vec<_> = spans.into_iter().collect();
        spans.sort();
        spans.dedup_by(|next, kept| {
            let touches = next.touches(*kept);
            if touches {
                *kept = kept.hull(*next);
            }
            touches
        });
        let mut before = Vec::with_capacity(spans.len());
        let mut sum = Ticks::ZERO;
        for span in &spans {
            before.push(sum);
            sum += span.len();
        }
        Self { spans, before }
    }
}

impl Spans {
    pub(crate) fn iter(&self) -> impl Iterator<Item = Span> + Clone {
        self.spans.iter().copied()
    }

    pub(crate) fn hull(&self) -> Option<Span> {
        Some(self.spans.first()?.hull(*self.spans.last()?))
    }

    pub(crate) fn len(&self) -> Ticks {
        self.len_before(Ticks::MAX)
    }

    /// How much of `span` the set covers.
    pub(crate) fn covers(&self, span: Span) -> Ticks {
        self.len_before(span.end) - self.len_before(span.start)
    }

    pub(crate) fn touches(&self, span: Span) -> bool {
        self.spans.get(self.spans.partition_point(|own| own.end < span.start)).is_some_and(|own| own.touches(span))
    }

    /// The parts of `span` that are in the set, with those that only touch it as instants.
    pub(crate) fn within(&self, span: Span) -> impl Iterator<Item = Span> + Clone {
        let from_first = &self.spans[self.spans.partition_point(|own| own.end < span.start)..];
        from_first.iter().take_while(move |own| own.start <= span.end).map(move |own| own.within(span))
    }

    /// The parts of `span` that are not in the set.
    pub(crate) fn outside(&self, span: Span) -> impl Iterator<Item = Span> {
        let starts = [span.start].into_iter().chain(self.within(span).map(|inside| inside.end));
        let ends = self.within(span).map(|inside| inside.start).chain([span.end]);
        starts.zip(ends).map(|(start, end)| Span { start, end }).filter(|part| part.start < part.end)
    }

    /// The gaps between the spans.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = Span> {
        self.spans.windows(2).map(|pair| Span { start: pair[0].end, end: pair[1].start })
    }

    fn len_before(&self, time: Ticks) -> Ticks {
        let last = self.spans.partition_point(|span| span.start < time).checked_sub(1);
        last.map_or(Ticks::ZERO, |last| self.before[last] + self.spans[last].end.min(time) - self.spans[last].start)
    }
}
