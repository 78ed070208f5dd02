//! A grading table, and the rows of it that a task could fall under.
//!
//! A job's clauses become queries (`job`, `query`). Similarity proposes rows (`similarity`), the task's stated facts
//! remove those that they rule out (`constraints`), and the close ones decide (`closeness`). A rule that lists its
//! terms, as the examples do, fits fully once the task has them all (`listed`).

mod closeness;
mod constraints;
mod job;
mod listed;
mod notes;
mod query;
mod row;
mod similarity;
mod terms;
#[cfg(test)]
mod tests;
mod vectors;

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tailboard_inference::grades::canonical;
use tailboard_ontology::{GradingRule, Level};
use tailboard_reader::{Reader, Task};

use self::constraints::Facts;
pub(super) use self::notes::notes_for;
pub(super) use self::query::Query;
pub(super) use self::row::Row;
use self::row::Wording;
use self::terms::Terms;
use self::vectors::RowVectors;
use super::Fact;
use crate::grade::wordings::approved_wordings;
use crate::matcher::Matcher;
use crate::{Reading, Result};

/// How many rows a task lists as candidates.
const CANDIDATES: usize = 5;

/// The rules of one scale, ready to be matched.
pub struct GradingTable {
    reader: Arc<Reader>,
    rows: Vec<Row>,
    /// Each kind of work that a row lists, and each job that was approved for it, in the matcher's order.
    wordings: Vec<Wording>,
    matcher: Matcher,
    vectors: Option<RowVectors>,
    /// The rows that a whole text names outright, by its [`spelling`].
    named: FxHashMap<String, Vec<usize>>,
    /// The row that two people chose for a task, by its [`approval_key`].
    approved: FxHashMap<String, usize>,
    /// The number of levels on the scale.
    levels: usize,
}

/// A row that a task may fall under.
#[derive(Clone, Debug)]
pub(super) struct RowMatch<'t> {
    pub row: &'t Row,
    /// From 0 to 1.
    pub score: f32,
    /// What the row asks for and the task does not state.
    pub open: Vec<Fact>,
    terms: Terms,
}

/// What a table says of one task.
#[derive(Clone, Debug, Default)]
pub(super) struct Ruling<'t> {
    /// The rows that are too close to choose between, the most severe first.
    pub close: Vec<RowMatch<'t>>,
    /// The rows to show, the one that decides first.
    pub candidates: Vec<RowMatch<'t>>,
    /// Whether the rows fit well enough for the most severe of them to stand as the level.
    pub covered: bool,
    /// Whether that level would stand without a person's look at the rows.
    pub is_firm: bool,
    /// The best row's score if the words that no row has are left out, so that adding one never lessens it.
    pub strength: f32,
    /// The task only says more about other work of its sentence, and needs no level of its own.
    pub is_aside: bool,
    /// Facts that were not stated and could make a more severe row the task's, though it is not close.
    pub could_raise: Vec<Fact>,
}

impl<'t> RowMatch<'t> {
    /// A row that is the task's work in so many words or terms.
    fn full(row: &'t Row, open: Vec<Fact>) -> Self {
        Self { row, score: 1.0, open, terms: Terms::Same }
    }
}

impl<'t> Ruling<'t> {
    /// By rows that the text names outright, the most severe first.
    fn outright(close: Vec<RowMatch<'t>>) -> Self {
        let is_firm = close[0].open.is_empty() && close.iter().map(|found| found.row.rank).all_equal();
        Self { close, covered: true, is_firm, strength: 1.0, ..Self::default() }
    }

    /// Lists the first of the close rows, and then the most similar of the others.
    fn list_candidates(&mut self, similar: &[RowMatch<'t>]) {
        // Rules that list their terms are all close, and would crowd out the rest.
        let close = self.close.iter().enumerate().filter(|(at, found)| *at < 3 || !found.row.lists_terms());
        let listed = close.map(|(_, found)| found).chain(similar).unique_by(|found| &found.row.rule.iri);
        self.candidates = listed.take(CANDIDATES).cloned().collect();
    }

    /// The most severe of the close rows.
    pub fn floor(&self) -> Option<&RowMatch<'t>> {
        self.close.first()
    }

    /// The most severe close row that applies whatever the task leaves out.
    pub fn certain(&self) -> Option<&RowMatch<'t>> {
        self.close.iter().find(|found| found.open.is_empty())
    }

    pub fn rank(&self) -> Option<usize> {
        self.floor().map(|found| found.row.rank)
    }
}

/// A text without what a retyping changes: width, case, blanks, punctuation and the spelling of voltages.
fn spelling(text: &str) -> String {
    canonical(text).chars().filter(|&c| c.is_alphanumeric() || "<>≤≥".contains(c)).collect()
}

/// What must be the same for an approval to hold: the work's words and every fact, but not the names.
fn approval_key(task: &Task<'_>) -> String {
    let terms = task.words().map(|word| &word.term.iri).sorted().dedup().join(" ");
    let voltages = task.voltages.iter().chain(&task.station).map(|voltage| voltage.range).collect_vec();
    let measures = task
        .measures
        .iter()
        .map(|measure| (measure.quantity.min, measure.quantity.max, measure.dimension))
        .collect_vec();
    format!("{}\n{}\n{terms}\n{voltages:?}\n{measures:?}", task.own_words, task.remark_words)
}

impl GradingTable {
    /// The table in force in a workspace.
    pub fn of(reading: &Reading) -> Result<Arc<Self>> {
        reading.index(Self::read)
    }

    /// [`Self::of`] with nothing cached, for a reading whose ontology is only a draft.
    pub fn read(reading: &Reading) -> Result<Self> {
        let levels = reading.scale()?.map_or(0, |scale| scale.levels.len());
        let table = Self::new(&reading.reader, &reading.rules_in_force()?, levels, &approved_wordings(reading)?);
        Ok(Self { vectors: RowVectors::fit(reading, &table)?, ..table })
    }

    /// `approved` are job texts, each with the IRI of the rule that two people chose for it.
    pub fn new(
        reader: &Arc<Reader>,
        rules: &[(&GradingRule, &Level)],
        levels: usize,
        approved: &[(String, String)],
    ) -> Self {
        let (mut rows, mut wordings, mut phrases) = (Vec::new(), Vec::new(), Vec::new());
        let mut named = FxHashMap::<_, Vec<_>>::default();
        for (at, (rule, level)) in rules.iter().enumerate() {
            let (row, its_wordings) = Row::read(reader, at, wordings.len(), rule, level.rank);
            for (wording, phrase) in its_wordings {
                wordings.push(wording);
                phrases.push(phrase);
            }
            row.names().for_each(|name| named.entry(spelling(&name)).or_default().push(at));
            rows.push(row);
        }
        let mut chosen = FxHashMap::default();
        for (job, iri) in approved {
            let Some(at) = rows.iter().position(|row| row.rule.iri == *iri) else { continue };
            named.insert(spelling(job), vec![at]);
            // Which of several tasks the row was chosen for is not known.
            if let [task] = &reader.tasks(job)[..] {
                chosen.insert(approval_key(task), at);
                wordings.push(wordings[rows[at].wordings.start].clone());
                phrases.push(Query::alone(task).phrase(&reader.ontology().vocabulary));
            }
        }
        let matcher = Matcher::grouped(&phrases, |at| wordings[at].row);
        Self { reader: Arc::clone(reader), rows, wordings, matcher, vectors: None, named, approved: chosen, levels }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Whether a rank lies in the mild half of the scale, where a wrong answer is the more dangerous.
    pub(super) fn is_mild(&self, rank: usize) -> bool {
        2 * rank >= self.levels
    }

    fn is_mildest(&self, rank: usize) -> bool {
        rank + 1 == self.levels
    }

    /// The ruling on a text that is a row's own wording, or was approved for a row. It is then one task.
    fn rule_on_named<'a>(&self, text: &str, tasks: &[Task<'a>]) -> Option<(Task<'a>, Ruling<'_>)> {
        // A person's correction of the work outranks its wording.
        if tasks.iter().any(Task::is_corrected) {
            return None;
        }
        let rows = self.named.get(&spelling(text))?.iter().dedup().map(|&at| &self.rows[at]);
        let whole = if let [only] = tasks { only.clone() } else { Task::merged(text, tasks) };
        let facts = Facts::new(&self.reader, &whole);
        let found = rows.filter_map(|row| Some(RowMatch::full(row, facts.beyond_the_wording(row)?)));
        let close = most_severe_first(outranking(found.collect()));
        let mut ruling = (!close.is_empty()).then(|| Ruling::outright(close))?;
        ruling.list_candidates(&self.rows_like(
            &Query::alone(&whole).phrase(facts.vocabulary),
            &Query::alone(&whole),
            &facts,
        ));
        Some((whole, ruling))
    }

    /// The ruling on one task of a longer text, if two people chose a row for its words.
    fn rule_on_approved(&self, task: &Task<'_>) -> Option<Ruling<'_>> {
        let row = &self.rows[*self.approved.get(&approval_key(task))?];
        Some(Ruling::outright(vec![RowMatch::full(row, Vec::new())]))
    }

    pub(super) fn rule_on(&self, query: &Query<'_, '_>) -> Ruling<'_> {
        let facts = Facts::new(&self.reader, query.task).with_measures(query.measures());
        let phrase = query.phrase(facts.vocabulary);
        let similar = self.rows_like(&phrase, query, &facts);
        let (by_wording, by_terms) =
            (self.rule_by_wording(query, &phrase, &facts, &similar), self.rule_by_terms(&facts));
        let is_own_row = by_wording.floor().is_some_and(|found| !found.row.rule.example);
        let is_own_rule = by_terms.close.iter().any(|found| !found.row.rule.example && found.open.is_empty());
        let by_wording_wins = match (by_wording.covered, by_terms.covered) {
            (true, _) if is_own_row && !is_own_rule => true,
            (true, true) => by_wording.rank() < by_terms.rank(),
            (true, false) => by_terms.rank().is_none_or(|floor| by_wording.rank() <= Some(floor)),
            (false, _) => by_terms.close.is_empty(),
        };
        let mut ruling =
            self.rule_on_approved(query.task).unwrap_or(if by_wording_wins { by_wording } else { by_terms });
        ruling.is_firm &= query.task.guesses.is_empty();
        ruling.list_candidates(&similar);
        ruling
    }
}

/// The utility's own rows, if there are any among these, since they outrank the examples.
fn outranking(mut found: Vec<RowMatch<'_>>) -> Vec<RowMatch<'_>> {
    if found.iter().any(|one| !one.row.rule.example) {
        found.retain(|one| !one.row.rule.example);
    }
    // A row's note may give part of its work another level, and then speaks for that part.
    let refined =
        found.iter().filter(|one| one.open.is_empty()).filter_map(|one| one.row.rule.refines.as_ref()).collect_vec();
    found.iter().filter(|one| !refined.contains(&&one.row.rule.iri)).cloned().collect()
}

/// Of equally severe rows, the surest and then the most similar.
fn most_severe_first(mut found: Vec<RowMatch<'_>>) -> Vec<RowMatch<'_>> {
    found.sort_by(|a, b| (a.row.rank, a.open.len()).cmp(&(b.row.rank, b.open.len())).then(b.score.total_cmp(&a.score)));
    found
}
