use serde::{Deserialize, Serialize};

/// A stretch of a text in Unicode code points, end exclusive.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub const fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// The whole of `text`.
    pub fn of(text: &str) -> Self {
        Self::new(0, text.chars().count())
    }

    pub const fn len(self) -> usize {
        self.end.saturating_sub(self.start)
    }

    pub const fn is_empty(self) -> bool {
        self.end <= self.start
    }

    pub const fn contains(self, inner: Self) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }

    pub const fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    /// This span of a part, as a span of the text in which that part starts at `offset`.
    pub const fn shifted(self, offset: usize) -> Self {
        Self::new(self.start + offset, self.end + offset)
    }

    /// The covered characters; whatever lies past the end of `text` is left out.
    pub fn slice(self, text: &str) -> &str {
        // `Chars` skips in blocks, which `CharIndices` does not.
        let byte = |text: &str, count: usize| {
            let mut rest = text.chars();
            if count > 0 {
                rest.nth(count - 1);
            }
            text.len() - rest.as_str().len()
        };
        let rest = &text[byte(text, self.start)..];
        &rest[..byte(rest, self.len())]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slices_by_code_point() {
        assert_eq!(Span::new(1, 3).slice("a𠮷😀安"), "𠮷😀");
        assert_eq!(Span::new(3, 9).slice("a𠮷😀安"), "安");
        assert_eq!(Span::new(7, 9).slice("abc"), "");
    }
}
