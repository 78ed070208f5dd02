//! The text of a PDF, with the lines that the page broke joined into paragraphs again.

use pdf_oxide::PdfDocument;
use pdf_oxide::layout::TextChar;

use crate::{Problem, limits};

/// Characters on one baseline with no wide gap between them. Lengths are in points.
struct Line {
    text: String,
    page: usize,
    left: f32,
    right: f32,
    baseline: f32,
    size: f32,
}

pub(super) fn read(bytes: &[u8]) -> Result<String, Problem> {
    // One malformed report must not end the import of its folder.
    std::panic::catch_unwind(|| lines(bytes))
        .unwrap_or_else(|_| Err(Problem::damaged("malformed PDF")))
        .map(|lines| paragraphs(&lines))
}

fn lines(bytes: &[u8]) -> Result<Vec<Line>, Problem> {
    let document = PdfDocument::from_bytes(bytes.to_vec()).map_err(Problem::damaged)?;
    let pages = document.page_count().map_err(Problem::damaged)?;
    let (mut lines, mut without_text, mut characters) = (Vec::new(), Vec::new(), 0);
    for page in 0..pages {
        let glyphs = document.extract_chars(page).map_err(Problem::damaged)?;
        characters += glyphs.len();
        if characters > limits::DOCUMENT_CHARS {
            return Err(Problem::TooLarge(format!("{} characters a report", limits::DOCUMENT_CHARS)));
        }
        let mut found = page_lines(&glyphs, page);
        drop_page_number(&mut found);
        if found.is_empty() {
            without_text.push(page);
        }
        lines.extend(found);
    }
    let unmapped =
        lines.iter().flat_map(|line| line.text.chars()).filter(|c| matches!(c, '\u{FFFD}' | '\u{E000}'..='\u{F8FF}'));
    if 2 * without_text.len() > pages || lines.is_empty() || 10 * unmapped.count() > characters {
        let advice =
            "it has no readable text, as with a scan; put it through OCR, or import the Word file that it came from";
        return Err(Problem::Unreadable(advice.into()));
    }
    Ok(lines)
}

fn page_lines(glyphs: &[TextChar], page: usize) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for glyph in glyphs.iter().filter(|glyph| !glyph.char.is_control()) {
        let (left, baseline, size) = (glyph.origin_x, glyph.origin_y, glyph.font_size.max(1.0));
        let right = left + glyph.advance_width;
        match lines.last_mut() {
            Some(line)
                if (line.baseline - baseline).abs() < 0.6 * line.size.max(size) && left > line.right - 2.0 * size =>
            {
                let gap = (left - line.right) / size;
                // Chinese typesetting leaves a gap beside Latin letters, which is not a space.
                if gap > 0.8 {
                    line.text.push('\t');
                } else if gap > 0.2
                    && glyph.char.is_ascii_graphic()
                    && line.text.ends_with(|c: char| c.is_ascii_graphic())
                {
                    line.text.push(' ');
                }
                line.text.push(glyph.char);
                line.right = right;
            }
            _ => lines.push(Line { text: glyph.char.into(), page, left, right, baseline, size }),
        }
    }
    lines.retain(|line| !line.text.trim().is_empty());
    lines
}

/// Drops a top or bottom line such as `- 3 -` or 第3页 共8页, which would land inside a sentence.
fn drop_page_number(lines: &mut Vec<Line>) {
    let (low, high) =
        lines.iter().fold((f32::MAX, f32::MIN), |(low, high), line| (low.min(line.baseline), high.max(line.baseline)));
    lines.retain(|line| {
        let text = line.text.to_lowercase().replace("page", "").replace("of", "");
        let is_number = text.chars().all(|c| c.is_numeric() || c.is_whitespace() || "-—–/第页共，,".contains(c));
        !(is_number && text.chars().filter(|c| c.is_numeric()).count() <= 5 && [low, high].contains(&line.baseline))
    });
}

fn paragraphs(lines: &[Line]) -> String {
    let margin = lines.iter().map(|line| line.right).fold(0.0, f32::max);
    let mut text = String::new();
    for (index, line) in lines.iter().enumerate() {
        text.push_str(line.text.trim());
        match lines.get(index + 1) {
            Some(next) if runs_on(line, next, margin) => {
                let is_latin = |c: char| c.is_ascii_graphic() && c != '-';
                if line.text.ends_with(' ') || line.text.ends_with(is_latin) && next.text.starts_with(is_latin) {
                    text.push(' ');
                }
            }
            _ => text.push('\n'),
        }
    }
    text
}

/// Whether a line ended only because the next word did not fit.
fn runs_on(line: &Line, next: &Line, margin: f32) -> bool {
    let word = next.text.chars().take_while(char::is_ascii_graphic).count() as f32;
    // Punctuation may hang past the margin, and may carry the character before it to the next line.
    let is_full = margin - line.right < (3.2 + 0.6 * word) * line.size;
    let is_close = line.page != next.page || (0.0..3.0 * line.size).contains(&(line.baseline - next.baseline));
    let is_indented = next.left > line.left + 0.5 * line.size || next.text.starts_with(['\u{3000}', ' ']);
    let is_finished = line.text.trim_end().ends_with(['。', '！', '？', '：', '；', '.', ':']);
    is_full
        && is_close
        && (line.size - next.size).abs() < 1.0
        && !(is_indented && is_finished)
        && line.right - line.left > 8.0 * line.size
}
