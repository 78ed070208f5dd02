//! The text of a PDF, with the lines that the page broke joined into paragraphs again.

use pdf_oxide::PdfDocument;
use pdf_oxide::extractors::text::ArtifactType;
use pdf_oxide::layout::TextSpan;
use tailboard_text::message;

use super::{has_password, too_long};
use crate::{Problem, limits};

/// Pictures that cover this share of a page without text are a scan of it. Photographs stay inside the margins.
const SCANNED_SHARE: f32 = 0.7;

/// Text on one baseline with no wide gap in it. Lengths are in points.
struct Line {
    text: String,
    page: usize,
    left: f32,
    right: f32,
    baseline: f32,
    size: f32,
}

impl Line {
    /// Whether `next` begins the table cell to the right of this line's.
    fn is_beside(&self, next: &Self) -> bool {
        self.page == next.page && next.left > self.right && next.baseline > self.baseline - 0.6 * self.size
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<String, Problem> {
    // One malformed report must not end the import of its folder.
    std::panic::catch_unwind(|| text(bytes)).unwrap_or_else(|_| Err(Problem::damaged("malformed PDF")))
}

fn text(bytes: &[u8]) -> Result<String, Problem> {
    let document = PdfDocument::from_bytes(bytes.to_vec()).map_err(Problem::damaged)?;
    if !document.is_authenticated() {
        return Err(has_password());
    }
    let pages = document.page_count().map_err(Problem::damaged)?;
    let (mut lines, mut without_text, mut characters) = (Vec::new(), 0, 0);
    let mut scanned = Vec::new();
    for page in 0..pages {
        let mut spans = document.extract_spans(page).map_err(Problem::damaged)?;
        characters += spans.iter().map(|span| span.text.chars().count()).sum::<usize>();
        if characters > limits::DOCUMENT_CHARS {
            return Err(too_long());
        }
        spans.retain(|span| !is_decoration(span));
        // Word processors draw a table cell by cell, while the order on the page would interleave the cells' lines.
        spans.sort_by_key(|span| span.sequence);
        let mut found = page_lines(&spans, page);
        drop_page_number(&mut found);
        without_text += usize::from(found.is_empty());
        if found.is_empty() && is_scan(&document, page)? {
            scanned.push((page + 1).to_string());
        }
        lines.extend(found);
    }
    let unmapped =
        lines.iter().flat_map(|line| line.text.chars()).filter(|c| matches!(c, '\u{FFFD}' | '\u{E000}'..='\u{F8FF}'));
    if 2 * without_text > pages || lines.is_empty() || 10 * unmapped.count() > characters {
        let advice = message!(
            "文件里没有可读取的文字，可能是扫描件。请先做文字识别（OCR），或导入原始的 Word 文件",
            "it has no readable text, as with a scan; put it through OCR, or import the Word file that it came from"
        );
        return Err(Problem::Unreadable(advice));
    }
    if !scanned.is_empty() {
        let scanned = scanned.join(", ");
        return Err(Problem::Unreadable(message!(
            "第 {scanned} 页是扫描图片，读不出文字。请先做文字识别（OCR）、删去这些页，或导入原始的 Word 文件",
            "page {scanned} is a scan whose words would be lost; put it through OCR, remove it, or import the Word file"
        )));
    }
    // In a report whose lines are all short, the longest does not mark the margin.
    let page_width = document.get_page_media_box(0).map_or(0.0, |(left, _, right, _)| right - left);
    Ok(paragraphs(&lines, lines.iter().map(|line| line.right).fold(0.8 * page_width, f32::max)))
}

/// A watermark, or a header or footer that is marked as one. Any of them would land inside a sentence.
fn is_decoration(span: &TextSpan) -> bool {
    let is_diagonal = (10.0..80.0).contains(&span.rotation_degrees.rem_euclid(90.0));
    is_diagonal || matches!(span.artifact_type, Some(ArtifactType::Pagination(_) | ArtifactType::Background))
}

fn is_scan(document: &PdfDocument, page: usize) -> Result<bool, Problem> {
    let (left, bottom, right, top) = document.get_page_media_box(page).map_err(Problem::damaged)?;
    let pictures = document.page_image_handles(page).map_err(Problem::damaged)?;
    let covered: f32 = pictures.iter().map(|picture| (picture.bbox.width * picture.bbox.height).abs()).sum();
    Ok(covered > SCANNED_SHARE * ((right - left) * (top - bottom)).abs())
}

fn page_lines(spans: &[TextSpan], page: usize) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for span in spans {
        let (left, baseline, size) = (span.bbox.x, span.bbox.y, span.font_size.max(1.0));
        let right = left + span.bbox.width;
        match lines.last_mut() {
            Some(line)
                if (line.baseline - baseline).abs() < 0.6 * line.size.max(size)
                    && (-2.0..0.8).contains(&((left - line.right) / size)) =>
            {
                // Chinese typesetting leaves a gap beside Latin letters, which is not a space.
                if left - line.right > 0.2 * size && is_between_words(&line.text, &span.text) {
                    line.text.push(' ');
                }
                line.text.push_str(&span.text);
                line.right = right;
            }
            _ => lines.push(Line { text: span.text.clone(), page, left, right, baseline, size }),
        }
    }
    lines.retain(|line| !line.text.trim().is_empty());
    lines
}

fn is_between_words(before: &str, after: &str) -> bool {
    before.ends_with(|c: char| c.is_ascii_graphic() && c != '-') && after.starts_with(|c: char| c.is_ascii_graphic())
}

/// Drops a top or bottom line such as `- 3 -` or 第3页 共8页, which would land inside a sentence.
fn drop_page_number(lines: &mut Vec<Line>) {
    let baselines = lines.iter().map(|line| line.baseline);
    for edge in [baselines.clone().fold(f32::MAX, f32::min), baselines.fold(f32::MIN, f32::max)] {
        let at_edge = |line: &Line| (line.baseline - edge).abs() < 0.6 * line.size;
        let text: String = lines.iter().filter(|line| at_edge(line)).map(|line| line.text.to_lowercase()).collect();
        let text = text.replace("page", "").replace("of", "");
        let is_number = text.chars().all(|c| c.is_numeric() || c.is_whitespace() || "-—–/第页共，,".contains(c));
        if is_number && text.matches(char::is_numeric).count() <= 5 {
            lines.retain(|line| !at_edge(line));
        }
    }
}

fn paragraphs(lines: &[Line], page_margin: f32) -> String {
    // A cell's lines end where the next cell begins.
    let mut margins = vec![page_margin; lines.len()];
    for (index, pair) in lines.windows(2).enumerate().rev() {
        let [line, next] = pair else { continue };
        if line.is_beside(next) {
            margins[index] = next.left;
        } else if line.right < margins[index + 1]
            && (line.left - next.left).abs() < 2.5 * line.size
            && line.page == next.page
        {
            margins[index] = margins[index + 1];
        }
    }
    let mut text = String::new();
    for (index, line) in lines.iter().enumerate() {
        text.push_str(line.text.trim());
        match lines.get(index + 1) {
            Some(next) if line.is_beside(next) => text.push('\t'),
            Some(next) if runs_on(line, next, margins[index]) => {
                text.extend((line.text.ends_with(' ') || is_between_words(&line.text, &next.text)).then_some(' '));
            }
            _ => text.push('\n'),
        }
    }
    text
}

/// Whether a line ended only because the next word did not fit.
fn runs_on(line: &Line, next: &Line, margin: f32) -> bool {
    let room = (margin - line.right) / line.size;
    let word = 0.6 * next.text.chars().take_while(char::is_ascii_graphic).count() as f32;
    let is_below = line.page != next.page || (0.0..3.0 * line.size).contains(&(line.baseline - next.baseline));
    // Latin letters are often set a size larger than the Chinese around them.
    let is_alike = (line.size - next.size).abs() < 0.2 * line.size && next.left > line.left - 4.5 * line.size;
    let is_indented = next.left > line.left + 0.5 * line.size || next.text.starts_with(['\u{3000}', ' ']);
    let is_item =
        next.text.trim_start_matches(['(', '（']).trim_start_matches(|c| "0123456789一二三四五六七八九十".contains(c));
    let is_item = is_item.len() < next.text.len() && is_item.starts_with(['、', '.', ')', '）']);
    let is_full = if line.text.trim_end().ends_with(['。', '！', '？', '：', '；', '.', ':']) {
        room < 1.5 + word && !is_indented && !is_item
    } else {
        // Punctuation may hang past the margin, and may carry the character before it to the next line.
        room < 3.2 + word && line.right - line.left > 4.0 * line.size
    };
    is_below && is_alike && is_full
}
