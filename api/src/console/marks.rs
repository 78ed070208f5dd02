//! Cutting a text into pieces, so that templates can mark spans that nest or overlap.

use tailboard_text::Span;

/// A run of text that the same marks cover.
#[derive(Debug, PartialEq)]
pub(super) struct Piece {
    pub text: String,
    /// The tags of the marks that cover it, each once, with spaces between; empty for plain text.
    pub tags: String,
}

/// The pieces of `text`, which join to give exactly it. Spans are in code points.
pub(super) fn pieces(text: &str, marks: &[(Span, impl AsRef<str>)]) -> Vec<Piece> {
    let characters: Vec<char> = text.chars().collect();
    let edges = marks.iter().flat_map(|(span, _)| [span.start, span.end]).chain([0, characters.len()]);
    let mut edges: Vec<usize> = edges.map(|edge| edge.min(characters.len())).collect();
    edges.sort_unstable();
    edges.dedup();
    let piece = |edge: &[usize]| {
        let covering = marks.iter().filter(|(span, _)| span.contains(Span::new(edge[0], edge[1])));
        let mut tags: Vec<&str> = covering.map(|(_, tag)| tag.as_ref()).collect();
        tags.sort_unstable();
        tags.dedup();
        Piece { text: characters[edge[0]..edge[1]].iter().collect(), tags: tags.join(" ") }
    };
    edges.windows(2).map(piece).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_marks_count_in_code_points_and_lose_no_text() {
        let marks = [(Span::new(1, 4), "a"), (Span::new(3, 99), "b"), (Span::new(1, 4), "a")];
        let cut: Vec<_> =
            pieces("𠮷未戴安全帽", &marks).into_iter().map(|piece| format!("{}[{}]", piece.text, piece.tags)).collect();
        assert_eq!(cut, ["𠮷[]", "未戴[a]", "安[a b]", "全帽[b]"]);
        assert!(pieces("", &marks).is_empty());
    }
}
