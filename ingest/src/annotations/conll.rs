//! CoNLL columns: a token and, last, its BIO, BIOES or BMES tag on each line, with a blank line after each sentence.

use serde_json::Value;
use tailboard_text::{Annotation, Entity, Span, is_han};

use super::{Entry, Task};

/// In Chinese characters.
const LONGEST_WORD: usize = 6;

struct Row<'a> {
    line: usize,
    token: &'a str,
    /// `O`, `B`, `I` (also for M), `E` or `S`.
    place: char,
    kind: &'a str,
}

impl<'a> Row<'a> {
    fn parse(line: usize, text: &'a str) -> Option<Self> {
        let (columns, tag) = text.trim_end().rsplit_once([' ', '\t'])?;
        let (place, kind) = match tag.split_once(['-', '_']) {
            None if tag == "O" => ('O', ""),
            Some(("B", kind)) => ('B', kind),
            Some(("I" | "M", kind)) => ('I', kind),
            Some(("E" | "L", kind)) => ('E', kind),
            Some(("S" | "U", kind)) => ('S', kind),
            _ => return None,
        };
        // A line with a tag alone stands for a space.
        Some(Self {
            line,
            token: columns.split([' ', '\t']).find(|column| !column.is_empty()).unwrap_or(" "),
            place,
            kind,
        })
    }
}

pub(super) fn is_row(line: &str) -> bool {
    Row::parse(0, line).is_some()
}

pub(super) fn entries(text: &str) -> Result<Vec<Entry>, String> {
    let mut sentences = vec![Vec::new()];
    for (line, content) in (1..).zip(text.lines()) {
        if content.trim().is_empty() || content.starts_with("-DOCSTART-") {
            sentences.push(Vec::new());
        } else if let Some(row) = Row::parse(line, content) {
            sentences.last_mut().expect("never empty").push(row);
        } else if !content.starts_with("# ") {
            return Err(format!(
                "line {line} is neither JSON nor a token with a tag such as O or B-Person; \
                 give JSON lines with a \"text\", Label Studio JSON or CoNLL columns"
            ));
        }
    }
    let rows = || sentences.iter().flatten();
    // Label Studio cuts at spaces, so its CoNLL export of Chinese has a whole clause in each token.
    let clauses = rows().filter(|row| row.token.chars().filter(|&c| is_han(c)).count() > LONGEST_WORD);
    if 2 * clauses.count() > rows().count() {
        return Err("its tokens are whole sentences, so its labels have lost their places; \
                    export the annotations as JSON, or with one character on each line"
            .into());
    }
    let by_character = 10 * rows().filter(|row| row.token.chars().count() > 1).count() <= rows().count();
    let closes = rows().any(|row| row.place == 'E');
    Ok(sentences.iter().filter(|rows| !rows.is_empty()).map(|rows| entry(rows, by_character, closes)).collect())
}

fn entry(rows: &[Row<'_>], by_character: bool, closes: bool) -> Entry {
    let is_wide = |c: char| c >= '\u{2e80}';
    let (mut text, mut spans) = (String::new(), Vec::<Span>::new());
    for row in rows {
        let spaced = !by_character && text.ends_with(|c| !is_wide(c)) && !row.token.starts_with(is_wide);
        text.extend(spaced.then_some(' ').into_iter().chain(row.token.chars()));
        spans.push(Span::of(row.token).shifted(spans.last().map_or(0, |last| last.end) + usize::from(spaced)));
    }
    let place = format!("the sentence at line {}", rows[0].line);
    Entry { task: Task { id: Value::Null, text }, place, labels: labels(rows, &spans, closes) }
}

/// In a file that `closes` its entities with E, a tag out of order is a fault. In one that does not, I may open one.
fn labels(rows: &[Row<'_>], spans: &[Span], closes: bool) -> Result<Annotation, String> {
    let (mut entities, mut open): (Vec<Entity>, _) = (Vec::new(), None);
    for (row, &span) in rows.iter().zip(spans) {
        let inside = matches!(row.place, 'I' | 'E');
        let continues = inside && open == Some(row.kind);
        if closes && !continues && (inside || open.is_some()) {
            return Err(format!("the tag on line {} cannot follow the one before it", row.line));
        }
        match entities.last_mut() {
            Some(entity) if continues => entity.span.end = span.end,
            _ if row.place != 'O' => entities.push(Entity { span, kind: row.kind.to_owned(), score: None }),
            _ => {}
        }
        open = matches!(row.place, 'B' | 'I').then_some(row.kind);
    }
    match open.filter(|_| closes) {
        Some(kind) => Err(format!("its last {kind} never ends")),
        None => Ok(Annotation { entities, relations: Vec::new() }),
    }
}
