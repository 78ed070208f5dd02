//! Cutting a marked ticket into pieces, each with at most one run of equipment and its acts.

use oxrdf::NamedNodeRef;
use tailboard_text::{Span, VoltageMention, is_han};

use super::marks::{Joint, Mark, Marked, is_a};
use super::names::Station;
use super::{Task, Word};
use tailboard_ontology::ns::term;
use tailboard_ontology::{Kind, Term, Vocabulary};

/// The words between two joints.
#[derive(Clone, Debug, Default)]
pub(super) struct Piece<'a> {
    pub task: Task<'a>,
    /// What parts it from the piece before.
    pub opening: Joint,
    /// What parts it from the piece after.
    pub closing: Joint,
    /// It names a person, a tool, a document, the weather or the like.
    pub circumstantial: bool,
    /// It names a single step, such as 短接, that is no kind of work of the vocabulary.
    pub has_step: bool,
    /// It names a working mode that may not hold.
    pub doubtful: bool,
    /// How much of it is no term of any kind.
    pub unknown_characters: usize,
    /// It names something that is no equipment of the vocabulary, and may be what its act is done to.
    pub has_other_object: bool,
    /// The station that it names.
    pub station: Option<Station<'a>>,
}

impl Piece<'_> {
    /// Whether its act comes before its object, as in 更换绝缘子.
    pub fn leads_with_act(&self) -> bool {
        let (act, equipment) = (self.task.acts.first(), self.task.equipment.last());
        act.zip(equipment).is_some_and(|(act, equipment)| act.span < equipment.span)
    }
}

/// The folded words of `gap` that could name something.
fn unread<'m>(marked: &'m Marked<'_>, gap: Span) -> impl Iterator<Item = &'m str> {
    let says_something =
        |word: &&str| word.chars().filter(|&c| is_han(c)).count() >= 2 || word.is_ascii() && word.len() > 3;
    marked.cues.filler.split(marked.text.slice(gap)).filter(says_something)
}

/// The equipment and the plain act that a compound's name is made of: 开关传动, 组立铁塔.
fn parts_of<'a>(vocabulary: &'a Vocabulary, compound: &str) -> Option<(&'a Term, &'a Term)> {
    let named = |words, kind| vocabulary.named(words).filter(|term| term.kind == kind);
    let pair = |equipment, act| named(equipment, Kind::Equipment).zip(named(act, Kind::Act));
    let mut halves = compound.char_indices().skip(2).map(|(at, _)| compound.split_at(at));
    halves.find_map(|(first, second)| pair(first, second).or_else(|| pair(second, first)))
}

/// A tool, a place or a step, and the act that comes with it.
const INCIDENTAL: [(NamedNodeRef<'static>, NamedNodeRef<'static>); 3] = [
    (term::CRANE, term::LIFTING),
    (term::CONFINED_SPACE, term::CONFINED_SPACE_WORK),
    (term::CROSS, term::CROSSING_WORK),
];

fn incidental<'a>(vocabulary: &'a Vocabulary, term: &Term) -> Option<&'a Term> {
    vocabulary.get(INCIDENTAL.iter().find(|(sign, _)| is_a(vocabulary, term, *sign))?.1.as_str())
}

fn is_filler(marked: &Marked<'_>, words: &str) -> bool {
    marked.cues.filler.find(words).is_some_and(|filler| filler.len() == words.len())
}

pub(super) fn cut<'a>(marked: &Marked<'a>) -> Vec<Piece<'a>> {
    let vocabulary = marked.vocabulary;
    let mut cutter = Cutter { marked, pieces: Vec::new(), open: Piece::default(), read_to: 0 };
    for (at, &(span, mark)) in marked.marks.iter().enumerate() {
        if cutter.starts_anew(at) {
            cutter.close(cutter.read_to, Joint::List);
        }
        cutter.read_gap(span.start);
        cutter.read_to = span.end;
        let piece = &mut cutter.open;
        let task = &mut piece.task;
        let words = marked.text.slice(span);
        let incidental = match mark {
            Mark::Term(term) if !matches!(term.kind, Kind::Equipment | Kind::Act) => incidental(vocabulary, term),
            _ => None,
        };
        task.incidental.extend(incidental.map(|term| Word { span, term }));
        task.ends_unknown &= matches!(mark, Mark::Joint(_) | Mark::Measure(_) | Mark::Label);
        match mark {
            Mark::Joint(joint) => cutter.close(span.start, joint),
            Mark::Voltage(range) => task.voltages.push(VoltageMention { span, range }),
            Mark::Station(station) => {
                piece.station = Some(station);
                task.station = station.voltage.or(task.station);
                task.places.push(Word { span, term: station.kind });
            }
            Mark::Measure(measure) => task.measures.push(measure),
            Mark::Label => {}
            Mark::Denied(term) => {
                task.excluded.push(span);
                task.denied.push(term);
            }
            Mark::Excluded => task.excluded.push(span),
            Mark::Fault(equipment) => {
                piece.circumstantial = true;
                task.faults.push(span);
                task.equipment.extend(equipment.map(|term| Word { span, term }));
                task.unread.extend((!is_filler(marked, words)).then(|| words.to_owned()));
            }
            Mark::Outcome => {
                task.incidental.extend(vocabulary.get(term::TRIP_TEST.as_str()).map(|term| Word { span, term }))
            }
            Mark::Doubtful => piece.doubtful = true,
            Mark::Name(term) => task.context.push(Word { span, term }),
            Mark::Term(term) => match term.kind {
                Kind::Equipment if term.iri == term::LIVE_PART.as_str() => {
                    task.modes.extend(vocabulary.get(term::NEAR_LIVE.as_str()).map(|term| Word { span, term }));
                }
                Kind::Equipment => task.equipment.push(Word { span, term }),
                Kind::Act if term.is_work_as_such() => {}
                // The 试验 of 开关传动试验 is no second act.
                Kind::Act
                    if task.acts.last().is_some_and(|last| {
                        marked.text.slice(Span::new(last.span.end, span.start)).is_empty()
                            && vocabulary.is_a(&last.term.iri, &term.iri)
                    }) => {}
                Kind::Act => {
                    if let Some((equipment, act)) = parts_of(vocabulary, words) {
                        task.equipment.push(Word { span, term: equipment });
                        task.acts.extend((!vocabulary.is_a(&term.iri, &act.iri)).then_some(Word { span, term: act }));
                    }
                    task.acts.push(Word { span, term });
                }
                Kind::Mode => task.modes.push(Word { span, term }),
                Kind::Place if term.general => {}
                Kind::Place => task.places.push(Word { span, term }),
                _ if is_filler(marked, words) => {}
                // A tool or a step may be the work itself, for which the vocabulary has no term: 灭火器更换.
                kind => {
                    let is_step = kind == Kind::Action && incidental.is_none();
                    task.unread.push(words.to_owned());
                    piece.has_step |= is_step;
                    piece.circumstantial |= !is_step;
                    piece.has_other_object |= match kind {
                        Kind::Role => false,
                        Kind::Environment => term.general,
                        Kind::Action => is_step,
                        _ => true,
                    };
                }
            },
        }
    }
    cutter.read_gap(marked.length);
    cutter.close(marked.length, Joint::Sentence);
    cutter.pieces
}

struct Cutter<'m, 'a> {
    marked: &'m Marked<'a>,
    pieces: Vec<Piece<'a>>,
    open: Piece<'a>,
    read_to: usize,
}

impl Cutter<'_, '_> {
    fn read_gap(&mut self, end: usize) {
        let task = &self.open.task;
        let follows_work =
            [task.equipment.last(), task.acts.last()].into_iter().flatten().any(|word| word.span.end == self.read_to);
        for word in unread(self.marked, Span::new(self.read_to, end)) {
            self.open.task.ends_unknown = follows_work && !word.is_ascii() && !self.open.leads_with_act();
            self.open.has_other_object = true;
            self.open.unknown_characters += word.chars().count();
            self.open.task.unread.push(word.to_owned());
        }
        self.read_to = end;
    }

    /// Whether a second task follows with no joint: 母差保护更换 10kV线路巡视, 更换开关检查保护.
    fn starts_anew(&self, at: usize) -> bool {
        if self.open.task.acts.is_empty() || self.open.task.equipment.is_empty() && self.open.task.voltages.is_empty() {
            return false;
        }
        let rest = self.marked.marks[at..].iter().map(|(_, mark)| mark);
        let mut rest = rest.take_while(|mark| !matches!(mark, Mark::Joint(_))).take(16);
        let is =
            |mark: &Mark<'_>, kind| matches!(mark, Mark::Term(term) if term.kind == kind && !term.is_work_as_such());
        let Some(first) = rest.next() else { return false };
        let is_voltage = matches!(first, Mark::Voltage(_) | Mark::Station(_));
        if self.open.leads_with_act() {
            (is(first, Kind::Act) && rest.any(|mark| is(mark, Kind::Equipment)))
                || (is_voltage && rest.any(|mark| is(mark, Kind::Act)))
        } else {
            (is_voltage || is(first, Kind::Equipment) && !self.open.task.equipment.is_empty())
                && rest.any(|mark| is(mark, Kind::Act))
        }
    }

    fn close(&mut self, end: usize, joint: Joint) {
        let next = Task { span: Span::new(self.read_to.max(end), 0), ..Task::default() };
        let mut piece = std::mem::replace(&mut self.open, Piece { task: next, opening: joint, ..Piece::default() });
        let words = self.marked.text.slice(Span::new(piece.task.span.start, end));
        let trimmed = words.trim_matches(|c: char| !c.is_alphanumeric() && !"#%".contains(c));
        if !trimmed.is_empty() {
            let start =
                self.marked.text.slice(Span::new(0, piece.task.span.start)).len() + words.find(trimmed).unwrap_or(0);
            piece.task.span = self.marked.text.span(start..start + trimmed.len());
            piece.closing = joint;
            self.pieces.push(piece);
        } else if let Some(last) = self.pieces.last_mut() {
            // Of joints in a row the firmest counts, but a heading stays one before a numbered item.
            self.open.opening = piece.opening.max(joint);
            last.closing = if last.closing == Joint::Colon { Joint::Colon } else { self.open.opening };
        } else {
            self.open.opening = Joint::Sentence;
        }
    }
}
