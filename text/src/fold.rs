use std::ops::Range;

use unicode_normalization::char::decompose_compatible;

use crate::Span;

/// Whether `c` is a Chinese character.
pub fn is_han(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Folds case, width, quotes and dashes one character for one, so that offsets hold without a map.
pub fn fold_char(c: char) -> char {
    let c = match c {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
        '\u{3000}' | '\u{a0}' => ' ',
        '“' | '”' => '"',
        '‘' | '’' => '\'',
        '—' | '–' | '―' | '−' => '-',
        '〜' => '~',
        '…' => '.',
        _ => c,
    };
    c.to_lowercase().next().unwrap_or(c)
}

/// The form in which spellings are compared; see [`Folded`].
pub fn fold(text: &str) -> String {
    Folded::new(text).text
}

/// A copy of a text for matching, with the way back to the original.
///
/// Case, width and compatibility forms are folded (Ⅲ is `iii`, ㎸ is `kv`) and invisible characters dropped. A run of
/// blanks survives as one line break if it holds any, as one space between Latin letters or digits, and otherwise not at all.
#[derive(Clone, Debug)]
pub struct Folded {
    text: String,
    /// For each byte of `text`, the code point of the original that it came from.
    origins: Vec<usize>,
}

impl Folded {
    pub fn new(original: &str) -> Self {
        let mut folded =
            Self { text: String::with_capacity(original.len()), origins: Vec::with_capacity(original.len()) };
        let mut blank: Option<(usize, char)> = None;
        for (origin, c) in original.chars().enumerate() {
            match c {
                '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}' | '\u{ad}' => {}
                '\n' | '\r' => blank = Some((origin, '\n')),
                _ if c.is_whitespace() => blank = blank.or(Some((origin, ' '))),
                // As digits, list marks and superscripts would run into a number: ①500kV is not 1500kV.
                '²' | '³' | '¹' | '\u{2070}'..='\u{2089}' | '\u{2460}'..='\u{249b}' | '\u{3251}'..='\u{325f}' => {
                    if let Some((at, '\n')) = blank.take() {
                        folded.push('\n', at);
                    }
                    folded.push(c, origin);
                }
                _ => decompose_compatible(fold_char(c), |part| {
                    let part = fold_char(part);
                    if let (Some((at, blank)), Some(last)) = (blank.take(), folded.text.chars().next_back())
                        && (blank == '\n' || last.is_ascii_graphic() && part.is_ascii_alphanumeric())
                    {
                        folded.push(blank, at);
                    }
                    folded.push(part, origin);
                }),
            }
        }
        folded
    }

    fn push(&mut self, c: char, origin: usize) {
        self.text.push(c);
        self.origins.resize(self.text.len(), origin);
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The span of the original behind a range of bytes of the folded text. An empty range gives an empty span.
    pub fn span(&self, bytes: Range<usize>) -> Span {
        if bytes.is_empty() {
            let at = self.origins.get(bytes.start).copied().or(self.origins.last().map(|last| last + 1)).unwrap_or(0);
            return Span::new(at, at);
        }
        Span::new(self.origins[bytes.start], self.origins[bytes.end - 1] + 1)
    }

    /// The folded form of a span of the original.
    pub fn slice(&self, span: Span) -> &str {
        let byte = |origin| self.origins.partition_point(|&at| at < origin);
        &self.text[byte(span.start)..byte(span.end.max(span.start))]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn spellings_fold_alike() {
        assert_eq!(fold(" ２２０ＫＶ　母差 保护\u{200b} "), "220kv母差保护");
        assert_eq!(fold("Ⅲ级 ㎸"), "iii级kv");
        assert_eq!(fold("Safety   Belt\r\n\r\n梯子"), "safety belt\n梯子");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_match_maps_back_to_the_original(before in "[a-z Ⅲ𠮷😀Ａ。\r\n]{0,12}", after in "\\PC{0,12}") {
            let text = format!("{before}安全 帽{after}");
            let folded = Folded::new(&text);
            let at = folded.as_str().find("安全帽").unwrap();
            let span = folded.span(at..at + "安全帽".len());
            prop_assert_eq!(span.slice(&text), "安全 帽");
            prop_assert_eq!(folded.slice(span), "安全帽");
        }
    }
}
