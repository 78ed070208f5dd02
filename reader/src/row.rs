//! The wording of a grading table's row: the kinds of work that it lists, their bands, and what it leaves to other rows.

use itertools::Itertools;
use tailboard_ontology::ns::term;
use tailboard_ontology::{Kind, Term};
use tailboard_text::{Folded, Span, VoltageRange, voltages};

use crate::ticket::{Measure, cues, without_list_numbers};
use crate::{Reader, Status};

/// One row's wording, as far as it was understood. What was not is still in each kind's `words`.
#[derive(Clone, Debug, Default)]
pub struct RowWording<'a> {
    /// Never empty.
    pub kinds: Vec<KindOfWork<'a>>,
    /// The folded words of each piece of work that the row rules out: the 立撤杆 of 不含立撤杆.
    pub exceptions: Vec<String>,
    /// What the row's work is done without: the 登塔 of 不登塔.
    pub denied: Vec<&'a Term>,
}

/// What a row lists between two semicolons.
#[derive(Clone, Debug, Default)]
pub struct KindOfWork<'a> {
    /// Folded, and without figures, grammar and what is denied.
    pub words: String,
    /// Its own bands or, lacking any, those of the kind before it.
    pub voltages: Vec<VoltageRange>,
    pub measures: Vec<Measure<'a>>,
    /// The working modes that its first clause states. A later clause's may be those of an example only.
    pub modes: Vec<&'a Term>,
}

impl Reader {
    pub fn row(&self, wording: &str) -> RowWording<'_> {
        let cues = &self.ticket_cues;
        let text = Folded::new(&without_list_numbers(cues, wording));
        let mut row = RowWording::default();
        for parts in cues.row_exception.captures_iter(text.as_str()) {
            row.exceptions.extend(self.listed_items(cues::subject(&parts).as_str()));
        }
        let kept = cues.row_exception.replace_all(text.as_str(), ",");
        let kept = cues.row_aside.replace_all(&kept, ",");
        let mut start = 0;
        let joints = cues.row_alternative.captures_iter(&kept).map(|parts| cues::subject(&parts).range());
        for joint in joints.chain(std::iter::once(kept.len()..kept.len())) {
            let mut kind = self.kind_of_work(&Folded::new(&kept[start..joint.start]), &mut row.denied);
            start = joint.end;
            if let Some(last) = row.kinds.last() {
                kind.inherit_from(last);
            }
            if !kind.words.is_empty() || !kind.voltages.is_empty() && row.kinds.is_empty() {
                row.kinds.push(kind);
            }
        }
        if row.kinds.is_empty() {
            row.kinds.push(KindOfWork::default());
        }
        row
    }

    /// The items of a list, which is not cut inside a term or a voltage such as 35kV及以下.
    pub fn listed_items(&self, list: &str) -> Vec<String> {
        let list = Folded::new(list);
        let terms = self.ontology.vocabulary.find(&list).into_iter().map(|(span, _)| span);
        let whole = terms.chain(voltages(&list).iter().map(|voltage| voltage.span)).collect_vec();
        let mut joints = cues::find(&self.ticket_cues.list_joint, &list);
        joints.retain(|joint| !whole.iter().any(|span| span.overlaps(*joint)));
        between(&list, &joints).filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    /// The terms that some words name, and their other folded words, without voltages, grammar and 作业 as such.
    pub fn terms_and_other_words(&self, words: &str) -> (Vec<&Term>, Vec<String>) {
        let words = Folded::new(words);
        let terms = self.ontology.vocabulary.find(&words);
        let read = terms
            .iter()
            .map(|(span, _)| *span)
            .chain(voltages(&words).iter().map(|voltage| voltage.span))
            .sorted()
            .collect_vec();
        let others = between(&words, &read)
            .flat_map(|gap| self.ticket_cues.filler.split(gap))
            .filter(|word| word.chars().count() > 1);
        let named = terms.iter().map(|(_, term)| *term).filter(|term| !term.is_work_as_such());
        (named.collect(), others.map(str::to_owned).collect())
    }

    fn kind_of_work<'a>(&'a self, text: &Folded, denied: &mut Vec<&'a Term>) -> KindOfWork<'a> {
        let terms = self.terms(text);
        let (voltages, measures) = (voltages(text), self.measures(text));
        let first_clause = text.as_str().trim_start_matches(',').split([',', ':']).next().unwrap_or_default();
        let first_clause_end =
            text.as_str().find(first_clause).map_or(0, |at| text.span(at..at + first_clause.len()).end);
        let mut dropped = voltages
            .iter()
            .map(|found| found.span)
            .chain(measures.iter().map(|found| found.quantity.span))
            .collect_vec();
        let (mut modes, mut last_cue) = (Vec::new(), None);
        for (mention, status) in terms.iter().zip(self.statuses(text, &terms)) {
            // In 不改变策略的软件升级 the cue is spent long before the upgrade.
            let is_touched = |cue: Span| {
                let gap = text.slice(Span::new(cue.end, mention.span.start));
                cue.end <= mention.span.start && (gap.chars().count() <= 2 || last_cue == Some(cue))
            };
            let cue = mention
                .negation
                .map(|negation| negation.cue)
                .filter(|&cue| status == Status::Negated && is_touched(cue));
            if cue.is_some() && !mention.term.general {
                last_cue = cue;
                denied.push(mention.term);
                dropped.push(mention.span);
                dropped.extend(cue);
            } else if mention.term.kind == Kind::Mode
                && status == Status::Asserted
                && mention.span.end <= first_clause_end
            {
                modes.push(mention.term);
            }
        }
        let mut grammar = cues::find(&self.ticket_cues.grammar, text);
        grammar.retain(|word| !terms.iter().any(|term| term.span.overlaps(*word) && term.span != *word));
        dropped.extend(grammar);
        dropped.sort_unstable();
        // A voltage after the act is that of something else, such as a line that is crossed.
        let first_act = terms.iter().find(|term| term.term.kind == Kind::Act || term.term.iri == term::CROSS.as_str());
        let leading =
            voltages.iter().filter(|found| first_act.is_none_or(|act| found.span.start < act.span.start)).collect_vec();
        let bands = if leading.is_empty() { voltages.iter().collect() } else { leading };
        KindOfWork {
            words: between(text, &dropped)
                .flat_map(|words| words.split(|c: char| !c.is_alphanumeric()))
                .filter(|word| !word.is_empty())
                .join("|"),
            voltages: bands.iter().map(|found| found.range).collect(),
            measures,
            modes,
        }
    }
}

impl KindOfWork<'_> {
    /// In 深度超过5m或未超过5m但地质复杂 the second length is a depth too.
    fn inherit_from(&mut self, last: &Self) {
        if self.voltages.is_empty() {
            self.voltages.clone_from(&last.voltages);
        }
        let dimension = last.measures.last().and_then(|measure| measure.dimension);
        self.measures.iter_mut().for_each(|measure| measure.dimension = measure.dimension.or(dimension));
    }
}

/// The words between sorted stretches, which may overlap.
fn between<'t>(text: &'t Folded, stretches: &[Span]) -> impl Iterator<Item = &'t str> {
    let mut read_to = 0;
    stretches.iter().copied().chain([Span::new(usize::MAX, usize::MAX)]).map(move |stretch| {
        let words = text.slice(Span::new(read_to.min(stretch.start), stretch.start));
        read_to = read_to.max(stretch.end);
        words
    })
}
