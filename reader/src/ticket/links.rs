//! The links between devices that a text states: 主变差动保护动作跳开201、101断路器.

use tailboard_text::{Folded, Span, sentences};

use super::cues::{self, TicketCues};
use super::marks::is_a;
use crate::Reader;
use tailboard_ontology::ns::term;
use tailboard_ontology::{Kind, Term, Vocabulary};

/// A device that acts on another or draws from it.
#[derive(Clone, Debug)]
pub struct StatedLink<'a> {
    pub from: String,
    pub from_term: &'a Term,
    /// 跳闸, 启动, 闭锁, or words such as 电流取自.
    pub relation: String,
    /// In 201、101断路器 the first is 201断路器.
    pub to: String,
    pub to_term: &'a Term,
    /// The sentence that says so.
    pub sentence: Span,
}

impl Reader {
    /// The links between devices that a text states, in its order.
    pub fn links(&self, text: &str) -> Vec<StatedLink<'_>> {
        if !self.ticket_cues.link_verb.is_match(text) {
            return Vec::new();
        }
        sentences(text)
            .into_iter()
            .flat_map(|sentence| Sentence::new(self, sentence.slice(text)).links(sentence))
            .collect()
    }
}

struct Sentence<'t, 'a> {
    vocabulary: &'a Vocabulary,
    cues: &'a TicketCues,
    original: &'t str,
    folded: Folded,
    terms: Vec<(Span, &'a Term)>,
}

impl<'t, 'a> Sentence<'t, 'a> {
    fn new(reader: &'a Reader, original: &'t str) -> Self {
        let (vocabulary, folded) = (&reader.ontology.vocabulary, Folded::new(original));
        Self { vocabulary, cues: &reader.ticket_cues, original, terms: vocabulary.find(&folded), folded }
    }

    /// Where each match of a pattern starts.
    fn positions(&self, pattern: &regex::Regex) -> Vec<usize> {
        cues::find(pattern, &self.folded).into_iter().map(|span| span.start).collect()
    }

    fn is_secondary(&self, term: &Term) -> bool {
        is_a(self.vocabulary, term, term::SECONDARY_EQUIPMENT)
    }

    fn equipment(&self, within: Span) -> impl DoubleEndedIterator<Item = (Span, &'a Term)> {
        self.terms.iter().copied().filter(move |(span, term)| term.kind == Kind::Equipment && within.contains(*span))
    }

    /// Each verb with its relation. The 跳闸 of 跳闸压板 is none.
    fn verbs(&self) -> Vec<(Span, String)> {
        let is_in_a_name = |verb: &Span| self.terms.iter().any(|(at, _)| at.overlaps(*verb) && !verb.contains(*at));
        let relation = |words: &str| {
            let cue = self.cues.link_relations.iter().find(|cue| cue.pattern.is_match(words));
            cue.and_then(|cue| cue.means.as_deref()).unwrap_or(words).to_owned()
        };
        let verbs = cues::find(&self.cues.link_verb, &self.folded).into_iter().filter(|verb| !is_in_a_name(verb));
        verbs.map(|verb| (verb, relation(self.folded.slice(verb)))).collect()
    }

    fn links(&self, sentence: Span) -> Vec<StatedLink<'a>> {
        let (verbs, stops) = (self.verbs(), self.positions(&self.cues.link_clause_end));
        let clause_start = |at: usize| stops.iter().rfind(|&&stop| stop < at).map_or(0, |stop| stop + 1);
        let (mut links, mut subject, mut read_to) = (Vec::new(), None, 0);
        for (index, (verb, relation)) in verbs.iter().enumerate() {
            let next = verbs.get(index + 1).map(|(next, _)| next.start);
            let end = stops
                .iter()
                .copied()
                .find(|&stop| stop >= verb.end)
                .into_iter()
                .chain(next)
                .min()
                .unwrap_or(sentence.len());
            let named = self.equipment(Span::new(read_to, verb.start));
            // In 1号主变保护传动，差动保护动作 the second is the first again, or a function of it.
            let is_function = |term: &Term| {
                term.general
                    || term.iri == term::DIFFERENTIAL_PROTECTION.as_str()
                    || term.iri == term::BACKUP_PROTECTION.as_str()
            };
            let mut named: Vec<_> = named.filter(|(_, term)| self.is_secondary(term)).collect();
            if named.len() > 1 {
                named.pop_if(|(_, term)| is_function(term));
            }
            if let Some((span, term)) = named.pop() {
                subject =
                    Some((Span::new(self.name_start(span, clause_start(span.start).max(read_to)), span.end), term));
            }
            let lead_in = Span::new(clause_start(verb.start).max(read_to), verb.start);
            let mut targets = self.targets(Span::new(verb.end, end));
            read_to = targets.last().map_or(verb.end, |(span, ..)| span.end);
            let Some((name, from_term)) = subject else { continue };
            // 三相不一致保护 denies nothing.
            let words_between = Span::new(lead_in.start.max(name.end), verb.start);
            let words_before = Span::new(lead_in.start, name.start);
            if [words_between, words_before]
                .iter()
                .any(|&words| self.cues.link_undone.is_match(self.folded.slice(words)))
            {
                continue;
            }
            // After a comma the subject may have changed, unless the device is said to operate or the target has a number.
            let operates = lead_in.contains(name)
                || !links.is_empty()
                || self.cues.link_operates.is_match(self.folded.slice(Span::new(0, lead_in.start.saturating_sub(1))));
            targets.retain(|(_, to, term)| {
                (operates || to.contains(|c: char| c.is_numeric()))
                    && !(self.cues.link_trips.is_match(relation) && self.is_secondary(term))
            });
            links.extend(targets.into_iter().map(|(_, to, to_term)| StatedLink {
                from: name.slice(self.original).trim().to_owned(),
                from_term,
                relation: relation.clone(),
                to,
                to_term,
                sentence,
            }));
        }
        links
    }

    /// Where a device's name begins: after the last verb or the like, so that it keeps its voltage, line and number.
    fn name_start(&self, device: Span, clause: usize) -> usize {
        let others = self.terms.iter().filter(|(span, term)| term.kind != Kind::Equipment && span.end <= device.start);
        let start = others.map(|(span, _)| span.end).fold(clause, usize::max);
        let words = Span::new(start, device.start);
        let skipped = self.cues.link_lead_in.find(self.folded.slice(words)).map_or(0, |lead_in| lead_in.end());
        let at = self.folded.slice(Span::new(0, start)).len() + skipped;
        let name = self.folded.span(at..at + 1).start;
        // 防止 and the like stay outside the name, where they can deny the link.
        let denial = self.cues.link_undone.find_iter(self.folded.slice(Span::new(name, device.start))).last();
        denial.map_or(name, |denial| self.folded.span(at + denial.end()..at + denial.end() + 1).start)
    }

    /// The devices of a list. A bare number takes the type of the next one that has it.
    fn targets(&self, list: Span) -> Vec<(Span, String, &'a Term)> {
        let end = self
            .positions(&self.cues.link_list_end)
            .into_iter()
            .find(|&at| at >= list.start && self.terms.iter().all(|(span, _)| !span.contains(Span::new(at, at + 1))));
        let list = Span::new(list.start, end.map_or(list.end, |end| end.min(list.end)));
        let cuts = self.positions(&self.cues.list_joint).into_iter().filter(|&at| list.start <= at && at < list.end);
        let (mut targets, mut kind, mut end) = (Vec::new(), None, list.end);
        for start in cuts.rev().map(|cut| cut + 1).chain([list.start]) {
            let item = Span::new(start, end);
            end = start.saturating_sub(1);
            let words = item.slice(self.original).trim();
            let is_bare_number = words.ends_with(|c: char| c.is_numeric());
            match (self.equipment(item).next_back(), kind) {
                (_, Some((name, term))) if is_bare_number => targets.push((item, format!("{words}{name}"), term)),
                (Some((span, term)), _) if !term.general => {
                    kind = Some((span.slice(self.original), term));
                    let name = Span::new(start, if is_bare_number { item.end } else { span.end });
                    targets.push((name, name.slice(self.original).trim().to_owned(), term));
                }
                _ => {}
            }
        }
        targets.reverse();
        targets
    }
}
