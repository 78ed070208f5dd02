//! A look at a query's text before it is parsed. The parser recurses without bound, and reads the arguments of some
//! functions twice, which takes exponential time when they nest.

use rustc_hash::FxHashSet;

use super::QueryError;

/// How deep brackets of any kind may nest.
const MAX_NESTING: usize = 64;
/// Operators, groups, filters and bindings in one query or one operation of an update. Each deepens its tree.
const MAX_OPERATORS: usize = 1000;
/// Bytes that the parser may read more than once.
const MAX_REREAD: u64 = 4 << 20;
/// Places where `<` may begin either an IRI or a comparison, so that both readings must be followed.
const MAX_FORKS: usize = 256;

const READ_TWICE: [&str; 4] = ["REGEX", "SUBSTR", "REPLACE", "GROUP_CONCAT"];

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Bracket {
    round: bool,
    /// The parser may read what is inside 2 to this power times.
    doublings: u32,
    /// Inside `VALUES` or `DATA`, where there are only terms.
    data: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Scanner {
    at: usize,
    open: Vec<Bracket>,
    operators: usize,
    reread: u64,
    /// What the tokens just passed say of the next bracket.
    negated: bool,
    called: bool,
    data_follows: bool,
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':' | b'%' | 0x80..)
}

/// The end of the string that opens at `start`.
fn string_end(text: &[u8], start: usize) -> usize {
    let triple = [text[start]; 3];
    let quote = if text[start..].starts_with(&triple) { &triple[..] } else { &triple[..1] };
    let mut at = start + quote.len();
    while at < text.len() && !text[at..].starts_with(quote) {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    at + quote.len()
}

/// The end of the name or keyword that begins at `start`.
fn word_end(text: &[u8], start: usize) -> usize {
    let (mut at, mut prefixed) = (start, false);
    let variable = start > 0 && matches!(text[start - 1], b'?' | b'$');
    while let Some(&byte) = text.get(at) {
        match byte {
            b':' if variable => break,
            b'\\' if prefixed => at += 1,
            b'-' if prefixed => {}
            _ if is_word(byte) => prefixed |= byte == b':',
            _ => break,
        }
        at += 1;
    }
    at.clamp(start + 1, text.len())
}

/// What lies between `<` at `start` and its `>`, if that could be an IRI.
fn iri_at(text: &[u8], start: usize) -> Option<&[u8]> {
    let rest = &text[start + 1..];
    let end = rest.iter().position(|byte| *byte <= b' ' || b"<>\"{}|^`".contains(byte))?;
    (rest[end] == b'>').then(|| &rest[..end])
}

/// Whether an IRI could also be read as part of an expression in which it would matter.
fn is_ambiguous(iri: &[u8]) -> bool {
    let scheme = iri.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let absolute = scheme > 0 && iri[scheme..].starts_with(b"://");
    !absolute && iri.iter().any(|byte| b"()'#+*/&".contains(byte))
}

impl Scanner {
    /// Passes one token. Returns the other reading, if there is one.
    fn step(&mut self, text: &[u8]) -> Result<Option<Self>, QueryError> {
        let too_complex = |what: String| Err(QueryError::TooLarge(what));
        let (start, inside) = (self.at, self.open.last().copied().unwrap_or_default());
        let next = text.get(start + 1).copied().unwrap_or(b' ');
        let (mut operator, mut fork) = (false, None);
        self.at += 1;
        match text[start] {
            b'#' => self.at += text[self.at..].iter().take_while(|byte| !b"\r\n".contains(byte)).count(),
            b'"' | b'\'' => self.at = string_end(text, start),
            b'<' if next == b'<' && iri_at(text, start + 1).is_none_or(|_| !inside.round || inside.data) => {
                return Err(QueryError::Unsupported("RDF 1.2 triple terms are not supported".into()));
            }
            b'<' => {
                if let Some(iri) = iri_at(text, start) {
                    fork = (inside.round && !inside.data && is_ambiguous(iri)).then(|| self.clone());
                    self.at += iri.len() + 1;
                    self.called = true;
                }
            }
            byte @ (b'(' | b'[' | b'{') => {
                let doubled = u32::from(self.negated) + u32::from(self.called && inside.round);
                let data = inside.data || byte == b'{' && std::mem::take(&mut self.data_follows);
                let doublings = inside.doublings + if data { 0 } else { doubled };
                self.open.push(Bracket { round: byte == b'(', doublings, data });
                (self.negated, self.called, operator) = (false, false, byte == b'{');
                if self.open.len() > MAX_NESTING {
                    return too_complex(format!("brackets nest more than {MAX_NESTING} deep"));
                }
            }
            b')' | b']' | b'}' => (_, self.negated, self.called) = (self.open.pop(), false, false),
            b';' if self.open.is_empty() => self.operators = 0,
            b'!' if next != b'=' => (self.negated, operator) = (true, true),
            b'?' | b'$' if is_word(next) => {
                (self.at, self.negated, self.called) = (word_end(text, start + 1), false, false)
            }
            b'+' | b'-' | b'*' | b'/' | b'?' => operator = true,
            byte @ (b'|' | b'&') => operator = next != byte,
            byte if is_word(byte) => {
                self.at = word_end(text, start);
                let word = &text[start..self.at];
                // The parser lets a keyword follow another without a space.
                let ends_in = |keyword: &str| {
                    word.len()
                        .checked_sub(keyword.len())
                        .is_some_and(|at| word[at..].eq_ignore_ascii_case(keyword.as_bytes()))
                };
                let is = |keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
                let named = word.contains(&b':');
                self.called = named && inside.round || READ_TWICE.into_iter().any(ends_in);
                self.data_follows |= is("VALUES") || is("DATA");
                operator = !named && (ends_in("AS") || ends_in("FILTER"));
            }
            _ => {}
        }
        self.operators += usize::from(operator && !inside.data);
        if self.operators > MAX_OPERATORS {
            return too_complex(format!("it has more than {MAX_OPERATORS} operators, groups and filters"));
        }
        self.reread += ((1 << inside.doublings.min(30)) - 1) * (self.at - start) as u64;
        if self.reread > MAX_REREAD {
            return too_complex("function calls and negations nest too deeply; name the inner values with BIND".into());
        }
        Ok(fork)
    }
}

/// What the scan learnt.
#[derive(Default)]
pub(super) struct Outline {
    /// A bound on the depth of the tree.
    pub depth: usize,
    /// Whether the outermost query selects `*`, which the parser does not record.
    pub selects_all: bool,
}

/// Refuses text that would take the parser too long or too deep.
pub(super) fn check(text: &str, max_bytes: usize) -> Result<Outline, QueryError> {
    if text.len() > max_bytes {
        return Err(QueryError::TooLarge(format!("it is longer than {} MiB", max_bytes >> 20)));
    }
    let (mut readings, mut forks, mut outline) = (vec![Scanner::default()], FxHashSet::default(), Outline::default());
    while let Some(mut scanner) = readings.pop() {
        while scanner.at < text.len() {
            outline.selects_all |= scanner.open.is_empty() && text.as_bytes()[scanner.at] == b'*';
            let fork = scanner.step(text.as_bytes())?;
            outline.depth = outline.depth.max(scanner.open.len() + scanner.operators);
            let Some(fork) = fork else { continue };
            if !forks.insert(fork.clone()) {
                break;
            }
            if forks.len() > MAX_FORKS {
                return Err(QueryError::TooLarge("too many `<` could begin either an IRI or a comparison".into()));
            }
            readings.push(fork);
        }
    }
    Ok(outline)
}
