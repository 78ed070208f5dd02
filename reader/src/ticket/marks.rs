//! What each stretch of a ticket is: a term, a voltage, a name, or the joint between two pieces.

use itertools::Itertools;
use oxrdf::NamedNodeRef;
use tailboard_ontology::ns::term;
use tailboard_ontology::{Kind, Polarity, Term, Vocabulary};
use tailboard_text::{
    Folded, Span, Voltage, VoltageMention, VoltageRange, clauses, fold_char, is_han, sentences, voltages,
};

use super::Guess;
use super::cues::{self, TicketCues};
use super::form::{FieldRole, Form};
use super::measures::Measure;
use super::names::{Landmarks, Station};
use crate::{Negation, Reader, Status, Target};

/// How firmly two pieces are parted, loosest first.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Joint {
    /// A bracket opens.
    Aside,
    /// 、, a conjunction, or a bracket closes.
    List,
    Comma,
    /// What stands before it is a heading.
    Colon,
    #[default]
    Sentence,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Mark<'a> {
    Term(&'a Term),
    /// Plant that is named only to find the place: 岚松线.
    Name(&'a Term),
    /// A village's name, a maker's model or the like.
    Label,
    Voltage(VoltageRange),
    Station(Station<'a>),
    Measure(Measure<'a>),
    Excluded,
    /// An act or a step that is not done.
    Denied(&'a Term),
    /// A trip, alarm or defect, with the equipment that its name holds: 直流接地.
    Fault(Option<&'a Term>),
    /// Breakers that the work trips, as a trip test does, without being work on them: 跳开201、101断路器.
    Outcome,
    /// A working mode or a fault that may not hold: 是否停电, 对侧停电, 防止跳闸.
    Doubtful,
    Joint(Joint),
}

/// A text and its marks, which are in order and never overlap.
pub(super) struct Marked<'a> {
    pub vocabulary: &'a Vocabulary,
    pub cues: &'a TicketCues,
    pub text: Folded,
    pub length: usize,
    pub marks: Vec<(Span, Mark<'a>)>,
    /// The values of a form's fields that only say where the work is.
    pub place_fields: Vec<Span>,
    clause_ends: Vec<usize>,
}

/// A term, or with none a sign of a fault, and what the text says of it.
struct Mention<'a> {
    span: Span,
    term: Option<&'a Term>,
    status: Status,
    negation: Option<Negation>,
}

impl<'a> Marked<'a> {
    /// `guesses` are words that the vocabulary lacks, with the terms that they are taken for.
    pub fn new(reader: &'a Reader, original: &str, form: &Form, guesses: &[Guess<'a>]) -> Self {
        let (vocabulary, cues) = (&reader.ontology.vocabulary, &reader.ticket_cues);
        let plain = without_list_numbers(cues, &form.only_work(original));
        let ends = |spans: Vec<Span>| spans.into_iter().map(|span| span.end).collect_vec();
        let mut marked = Self {
            vocabulary,
            cues,
            text: Folded::new(&plain),
            length: plain.chars().count(),
            marks: Vec::new(),
            place_fields: form.values(FieldRole::Place).collect(),
            clause_ends: ends(clauses(&plain)),
        };
        let (terms, voltages) = (vocabulary.find(&marked.text), voltages(&marked.text));
        let landmarks = Landmarks { terms: &terms, voltages: &voltages };

        marked.mark_exclusions(&terms);
        marked.mark_stations(&landmarks);
        for voltage in &voltages {
            marked.claim(voltage.span, Mark::Voltage(voltage.range));
        }
        marked.mark_lines(&landmarks);
        marked.mark_other_names(&landmarks);
        marked.mark_all(&cues.trips, Mark::Outcome);
        for mention in marked.mentions(reader, guesses) {
            marked.claim(mention.span, marked.mark_of(&mention));
        }
        if let Some(busbar) = vocabulary.get(term::BUSBAR.as_str()) {
            marked.mark_all(&cues.busbar_name, Mark::Name(busbar));
        }
        for measure in reader.measures(&marked.text) {
            marked.claim(measure.quantity.span, Mark::Measure(measure));
        }
        marked.mark_all(&cues.no_joint, Mark::Label);
        marked.mark_joints(&ends(sentences(&plain)));
        marked
    }

    /// Marks a stretch unless part of it has a mark already.
    pub fn claim(&mut self, span: Span, mark: Mark<'a>) {
        if self.is_free(span) {
            self.marks.insert(self.marks.partition_point(|(held, _)| held.end <= span.start), (span, mark));
        }
    }

    fn is_free(&self, span: Span) -> bool {
        let at = self.marks.partition_point(|(held, _)| held.end <= span.start);
        self.marks.get(at).is_none_or(|(held, _)| held.start >= span.end)
    }

    fn mark_all(&mut self, pattern: &regex::Regex, mark: Mark<'a>) {
        cues::find(pattern, &self.text).into_iter().for_each(|span| self.claim(span, mark));
    }

    pub fn before(&self, span: Span, reach: usize) -> &str {
        // Doubled, so that a blank after every character changes nothing.
        self.text.slice(Span::new(span.start.saturating_sub(2 * reach), span.start))
    }

    pub fn after(&self, span: Span) -> &str {
        self.text.slice(Span::new(span.end, span.end + 24))
    }

    /// The words of its clause or list item before `span`.
    fn lead_in(&self, span: Span) -> &str {
        let ends = &self.clause_ends[..self.clause_ends.partition_point(|&end| end <= span.start)];
        let clause = self.text.slice(Span::new(ends.last().map_or(0, |&end| end), span.start));
        clause.rsplit(['、', '(', ')']).next().unwrap_or(clause)
    }

    fn mark_joints(&mut self, sentence_ends: &[usize]) {
        for span in cues::find(&self.cues.joint, &self.text) {
            let joint = if self.text.slice(span) == "(" { Joint::Aside } else { Joint::List };
            self.claim(span, Mark::Joint(joint));
        }
        for end in self.clause_ends.clone() {
            let joint = match self.text.slice(Span::new(end - 1, end)) {
                ":" => Joint::Colon,
                _ if sentence_ends.binary_search(&end).is_ok() => Joint::Sentence,
                _ => Joint::Comma,
            };
            self.claim(Span::new(end, end), Mark::Joint(joint));
        }
    }

    fn mark_exclusions(&mut self, terms: &[(Span, &Term)]) {
        let found = self.cues.exclusion.captures_iter(self.text.as_str());
        let found = found.filter(|parts| !self.cues.besides.is_match(&self.text.as_str()[parts.get_match().end()..]));
        for bytes in found.map(|parts| cues::subject(&parts).range()).collect_vec() {
            let span = self.text.span(bytes.clone());
            let holds = |span: Span, kind| terms.iter().any(|(at, term)| span.contains(*at) && term.kind == kind);
            // In 不含端子箱、母差保护更换 the second item may be work again, so it is not ruled out.
            let first = self.text.as_str()[bytes.clone()].find('、').filter(|&at| at > 0 && holds(span, Kind::Act));
            let span = first.map_or(span, |at| self.text.span(bytes.start..bytes.start + at));
            if !holds(span, Kind::Mode) {
                self.claim(span, Mark::Excluded);
            }
        }
    }

    /// The terms, shorthand and signs of faults outside the names, in order.
    fn mentions(&self, reader: &Reader, guesses: &[Guess<'a>]) -> Vec<Mention<'a>> {
        let mut terms = self.vocabulary.find_overlapping(&self.text);
        terms.retain(|&(span, _)| self.is_free(span));
        let terms = leftmost_longest(terms);
        let shorthand = self.shorthand(&terms).into_iter().chain(self.whole_station(&terms));
        let symptoms = cues::find(&self.cues.symptom, &self.text);
        // A symptom outranks a mere step, as the 接地 of 直流接地 does, but no other term.
        let is_a_symptom = |&(span, term): &(Span, &Term)| term.kind == Kind::Action && symptoms.contains(&span);
        let words = guesses
            .iter()
            .map(|guess| (guess.word.span, guess.word.term))
            .chain(shorthand)
            .filter(|&(span, _)| self.is_free(span));
        let words = words.chain(terms.iter().copied().filter(|word| !is_a_symptom(word)));
        let mut found: Vec<(Span, Option<&'a Term>)> = Vec::new();
        for (span, term) in
            words.map(|(span, term)| (span, Some(term))).chain(symptoms.iter().map(|&span| (span, None)))
        {
            let at = found.partition_point(|(held, _)| held.end <= span.start);
            if found.get(at).is_none_or(|(held, _)| held.start >= span.end) {
                found.insert(at, (span, term));
            }
        }
        let target =
            |&(span, term): &(Span, Option<&Term>)| Target { span, is_verb: term.is_some_and(|term| term.is_verb) };
        let targets = found.iter().map(target).collect_vec();
        let readings =
            reader.scope.statuses(&self.text, &targets).into_iter().zip(reader.scope.negations(&self.text, &targets));
        let mentions = found.into_iter().zip(readings);
        mentions.map(|((span, term), (status, negation))| Mention { span, term, status, negation }).collect()
    }

    /// What a ticket's words mean where the vocabulary does not say better.
    fn shorthand(&self, terms: &[(Span, &Term)]) -> Vec<(Span, &'a Term)> {
        let outranks_terms = |span: Span| {
            let gives_way = |at: Span, term: &Term| span.contains(at) && (at != span || !is_work(term));
            terms.iter().all(|&(at, term)| !at.overlaps(span) || gives_way(at, term))
        };
        let is_work_to_do = |span: Span| {
            !self.cues.instruction.is_match(self.lead_in(span)) && !self.cues.noun_ending.is_match(self.after(span))
        };
        let has_object = |span: Span| {
            let next = terms[terms.partition_point(|(at, _)| at.start < span.end)..].first();
            next.is_some_and(|(at, term)| {
                !term.is_verb && term.kind != Kind::Act && is_one_phrase(self.text.slice(Span::new(span.end, at.start)))
            })
        };
        let mut found = Vec::new();
        let verbs = self.cues.verbs.iter().map(|cue| (cue, true));
        for (cue, needs_object) in self.cues.shorthand.iter().map(|cue| (cue, false)).chain(verbs) {
            let Some(term) = cue.means.as_ref().and_then(|iri| self.vocabulary.get(iri)) else { continue };
            let spans =
                cues::find(&cue.pattern, &self.text).into_iter().filter(|&span| !needs_object || has_object(span));
            found.extend(spans.filter(|&span| outranks_terms(span) && is_work_to_do(span)).map(|span| (span, term)));
        }
        found
    }

    /// 全站红外测温 and 全站停电检修 are work on all the plant, the second with an outage.
    fn whole_station(&self, terms: &[(Span, &Term)]) -> Vec<(Span, &'a Term)> {
        let Some(plant) = self.vocabulary.get(term::PRIMARY_EQUIPMENT.as_str()) else { return Vec::new() };
        let mut found = Vec::new();
        for span in cues::find(&self.cues.whole_station, &self.text) {
            let next = Span::new(span.end, span.end + 2);
            let mode = self.vocabulary.named(self.text.slice(next)).filter(|term| term.kind == Kind::Mode);
            let end = mode.map_or(span.end, |_| next.end);
            if terms.iter().any(|(at, term)| at.start == end && term.kind == Kind::Act) {
                found.push((span, plant));
                found.extend(mode.map(|mode| (next, mode)));
            }
        }
        found
    }

    fn mark_of(&self, mention: &Mention<'a>) -> Mark<'a> {
        let Some(term) = mention.term else { return self.mark_of_fault(mention, None) };
        match term.kind {
            Kind::Mode => self.mark_of_mode(mention, term),
            Kind::Act | Kind::Action if self.is_plainly_denied(mention) => Mark::Denied(term),
            Kind::AccidentType if !self.cues.planned.is_match(self.text.slice(mention.span)) => {
                let mut implied = term.implies.iter().filter_map(|iri| self.vocabulary.get(iri));
                self.mark_of_fault(mention, implied.find(|term| term.kind == Kind::Equipment))
            }
            Kind::Equipment if term.iri == term::LIVE_PART.as_str() && mention.status == Status::Negated => {
                Mark::Excluded
            }
            _ => Mark::Term(term),
        }
    }

    /// Only a cue that touches an act rules it out, since to drop an act could make the job milder: 无需更换.
    fn is_plainly_denied(&self, mention: &Mention<'_>) -> bool {
        mention.negation.is_some_and(|Negation { cue, polarity }| {
            polarity == Polarity::Omitted
                && cue.end <= mention.span.start
                && self.cues.grammar.replace_all(self.text.slice(Span::new(cue.end, mention.span.start)), "").is_empty()
        })
    }

    fn mark_of_fault(&self, mention: &Mention<'a>, equipment: Option<&'a Term>) -> Mark<'a> {
        let has_happened = matches!(mention.status, Status::Asserted | Status::Past | Status::Doubtful)
            && !self.cues.no_fault_before.is_match(self.before(mention.span, 2))
            && !self.cues.no_fault_after.is_match(self.after(mention.span));
        match (has_happened, mention.term) {
            (true, _) => Mark::Fault(equipment),
            (false, Some(term)) if mention.status == Status::Asserted => Mark::Term(term),
            (false, _) => Mark::Label,
        }
    }

    /// Only a plain statement that the plant is dead counts as one, since it alone can lower a level.
    fn mark_of_mode(&self, mention: &Mention<'a>, mode: &'a Term) -> Mark<'a> {
        let named = |iri: NamedNodeRef<'_>| self.vocabulary.get(iri.as_str()).map_or(Mark::Doubtful, Mark::Term);
        let lead_in = self.lead_in(mention.span);
        if !is_a(self.vocabulary, mode, term::DE_ENERGISED) {
            return match mention.status {
                Status::Negated | Status::Feared | Status::Past => Mark::Doubtful,
                _ if is_a(self.vocabulary, mode, term::LIVE) && self.cues.nearby.is_match(lead_in) => {
                    named(term::NEAR_LIVE)
                }
                _ => Mark::Term(mode),
            };
        }
        let is_no_outage_here = self.cues.other_plant.is_match(lead_in) && !self.is_followed_by_act(mention.span)
            || self.cues.unsure_outage.is_match(lead_in)
            || self.cues.mode_as_noun.is_match(self.after(mention.span));
        match mention.status {
            Status::Negated => named(term::NOT_DE_ENERGISED),
            Status::Asserted if !is_no_outage_here => Mark::Term(mode),
            _ => Mark::Doubtful,
        }
    }

    /// In 保护停电校验 the outage is the way of the work, whatever plant stands before it.
    fn is_followed_by_act(&self, span: Span) -> bool {
        let next = self.vocabulary.find(&Folded::new(self.after(span)));
        next.first().is_some_and(|(at, term)| at.start == 0 && term.kind == Kind::Act)
    }

    /// The places where 低压 bounds a voltage, as the range below 1 kV.
    pub fn low_voltages(&self) -> Vec<VoltageMention> {
        let range = VoltageRange { min: None, max: Some(Voltage::from_kilovolts(1.0).previous_class()) };
        let spans = cues::find(&self.cues.low_voltage, &self.text).into_iter();
        spans.map(|span| VoltageMention { span, range }).collect()
    }

    /// The folded words of a stretch that could name work: without names, figures, grammar and what is ruled out.
    pub fn work_words(&self, span: Span) -> String {
        let (mut words, mut from) = (Vec::new(), span.start);
        let first = self.marks.partition_point(|(at, _)| at.end <= span.start);
        for &(at, mark) in self.marks[first..].iter().take_while(|(at, _)| at.start < span.end) {
            words.push(
                self.cues
                    .grammar
                    .replace_all(self.text.slice(Span::new(from.min(at.start), at.start)), " ")
                    .into_owned(),
            );
            words.push(match mark {
                Mark::Term(term) if term.kind == Kind::Mode => format!(" {} ", term.label.zh),
                Mark::Term(term) if term.is_work_as_such() => " ".to_owned(),
                Mark::Term(_) | Mark::Fault(_) | Mark::Outcome => self.text.slice(at).to_owned(),
                _ => " ".to_owned(),
            });
            from = at.end;
        }
        words.push(
            self.cues.grammar.replace_all(self.text.slice(Span::new(from.min(span.end), span.end)), " ").into_owned(),
        );
        // Folding drops a blank between Chinese characters, and would join words that stood apart.
        words.concat().split_whitespace().join("|")
    }
}

/// Whether the words between a verb and a noun leave the noun its object: the 18米 of 立18米水泥杆.
fn is_one_phrase(gap: &str) -> bool {
    gap.chars().filter(|&c| is_han(c)).count() <= 2 && !gap.contains([',', ';', '。', '、', '\n', ':'])
}

fn leftmost_longest(mut terms: Vec<(Span, &Term)>) -> Vec<(Span, &Term)> {
    let mut read_to = 0;
    terms.retain(|(span, _)| {
        let is_next = span.start >= read_to;
        read_to = if is_next { span.end } else { read_to };
        is_next
    });
    terms
}

pub(super) fn is_a(vocabulary: &Vocabulary, term: &Term, broad: NamedNodeRef<'_>) -> bool {
    vocabulary.is_a(&term.iri, broad.as_str())
}

pub(super) fn is_work(term: &Term) -> bool {
    matches!(term.kind, Kind::Equipment | Kind::Act | Kind::Mode)
}

/// The text with its list numbers as line breaks, character for character.
pub(crate) fn without_list_numbers(cues: &TicketCues, text: &str) -> String {
    let mut chars: Vec<char> = text.chars().collect();
    let mut narrow: String = text.chars().map(fold_char).collect();
    let mut from = 0;
    while let Some(number) = cues
        .list_number
        .captures_at(&narrow, from)
        .map(|parts| cues::subject(&parts))
        .filter(|number| !number.is_empty())
    {
        let (bytes, length) = (number.range(), number.as_str().chars().count());
        let start = narrow[..bytes.start].chars().count();
        chars[start..start + length].fill('\n');
        from = bytes.start + length;
        narrow.replace_range(bytes, &"\n".repeat(length));
    }
    chars.into_iter().collect()
}
