//! Which of a task's similar rows are too close to choose between, and whether they are good enough to grade by.

use itertools::Itertools;
use tailboard_ontology::Term;
use tailboard_reader::Task;

use super::constraints::Facts;
use super::row::{Row, Wording};
use super::terms::Terms;
use super::{GradingTable, Query, RowMatch, Ruling, most_severe_first, outranking};
use crate::grade::Fact;
use crate::matcher::Phrase;

// Shares of the best score, and scores. Chosen on development tables.
const CLOSE: f32 = 0.94;
/// For a row that a band speaks for, since such rows differ in their words for that very reason.
const CLOSE_BY_BAND: f32 = 0.72;
/// For a row that names the task's very plant and act, where the best row does not or is only an example; and
/// for one about a live neighbour that the task has.
const CLOSE_BY_TERMS: f32 = 0.65;
/// The least score that gives a level. A row with the task's terms needs less; a mild one, or one for other plant, more.
const LEAST: f32 = 0.19;
const LEAST_IF_SAME_TERMS: f32 = 0.15;
const LEAST_IF_MILD: f32 = 0.25;
const LEAST_IF_OTHER_PLANT: f32 = 0.28;
/// The least score of a level that is not provisional.
const FIRM: f32 = 0.45;
/// The least score of a row for a hazard, and the weight that the rest of the task has in finding it.
const LEAST_FOR_HAZARD: f32 = 0.3;
const BESIDE_HAZARD: f32 = 0.4;
/// A word is strange if the table holds less of it than this.
const STRANGE: f32 = 0.3;

impl GradingTable {
    /// The ruling by similarity alone. `similar` are the task's [`Self::rows_like`].
    pub(super) fn rule_by_wording<'t>(
        &'t self,
        query: &Query<'_, '_>,
        phrase: &Phrase,
        facts: &Facts<'_, '_>,
        similar: &[RowMatch<'t>],
    ) -> Ruling<'t> {
        let usable = similar.iter().filter(|found| !self.is_for_other_work(found)).collect_vec();
        let Some(&best) = usable.first() else { return Ruling::default() };
        let close = usable.into_iter().filter(|found| self.is_close(found, best, facts)).collect_vec();
        let is_outdone = |broad: &RowMatch<'_>| {
            close.iter().any(|narrow| narrow.open.is_empty() && self.has_narrower_band(narrow.row, broad.row))
        };
        let mut close =
            most_severe_first(outranking(close.iter().copied().filter(|found| !is_outdone(found)).cloned().collect()));
        let strength = best.score / self.matcher.known_share(phrase).sqrt();
        // A rule that lists its terms is judged by those.
        if strength < LEAST || close.iter().all(|found| found.row.lists_terms()) {
            return Ruling::default();
        }
        let rank = close[0].row.rank;
        let is_other_plant =
            close.iter().all(|found| matches!(found.terms, Terms::OtherPlant | Terms::NeighbouringPlant));
        // A faint likeness to work on other plant is not even a floor.
        if is_other_plant && best.score < LEAST_IF_OTHER_PLANT {
            return Ruling::default();
        }
        let least = match () {
            () if best.terms == Terms::Same => LEAST_IF_SAME_TERMS,
            () if self.is_mild(rank) => LEAST_IF_MILD,
            () => LEAST,
        };
        let hazards =
            query.task.incidental.iter().filter_map(|hazard| self.row_for_hazard(hazard.term, phrase, query, facts));
        close.splice(..0, hazards.filter(|found| found.row.rank < rank).min_by_key(|found| found.row.rank));
        let is_firm = best.score >= FIRM
            && close.iter().map(|found| found.row.rank).all_equal()
            && close[0].open.is_empty()
            && matches!(close[0].terms, Terms::Same | Terms::Compatible)
            && !self.has_strange_words(query.task);
        Ruling { covered: best.score >= least, is_firm, strength, close, ..Ruling::default() }
    }

    fn is_close(&self, found: &RowMatch<'_>, best: &RowMatch<'_>, facts: &Facts<'_, '_>) -> bool {
        let is_its_work = matches!(found.terms, Terms::Same | Terms::Compatible) || found.terms == best.terms;
        let hangs_on_missing_fact = is_its_work && best.open.iter().any(|&fact| self.has_band(found.row, fact));
        let has_its_measure = self.wordings_of(found.row).any(|wording| facts.speaks_of(&wording.measures));
        let has_its_live_neighbour =
            is_its_work && self.wordings_of(found.row).any(|wording| facts.are_both_near_live(&wording.modes));
        let is_outranking = best.row.rule.example && !found.row.rule.example;
        let has_its_terms = found.terms == Terms::Same && (best.terms != Terms::Same || is_outranking);
        found.score
            >= best.score
                * if has_its_terms || has_its_live_neighbour {
                    CLOSE_BY_TERMS
                } else if hangs_on_missing_fact || has_its_measure {
                    CLOSE_BY_BAND
                } else {
                    CLOSE
                }
    }

    /// A mild row for other work would be a confident low grade, however alike the words are.
    fn is_for_other_work(&self, found: &RowMatch<'_>) -> bool {
        match found.terms {
            Terms::NeighbouringPlant => self.is_mild(found.row.rank),
            Terms::OtherAct => self.is_mildest(found.row.rank),
            _ => false,
        }
    }

    pub(super) fn wordings_of(&self, row: &Row) -> impl Iterator<Item = &Wording> {
        self.wordings[row.wordings.clone()].iter()
    }

    /// Whether a row is for only some voltages, or only some depths or the like.
    pub(super) fn has_band(&self, row: &Row, fact: Fact) -> bool {
        self.wordings_of(row).any(|wording| match fact {
            Fact::Voltage => !wording.voltages.is_empty(),
            Fact::Detail => !wording.measures.is_empty(),
            _ => false,
        })
    }

    /// Whether two rows are for one kind of work, and the first's one band lies inside the second's.
    fn has_narrower_band(&self, narrow: &Row, broad: &Row) -> bool {
        let band = |row| self.wordings_of(row).flat_map(|wording| &wording.measures).exactly_one().ok();
        band(narrow).zip(band(broad)).is_some_and(|((inner, dimension), (outer, other_dimension))| {
            let is_inside =
                outer.min <= inner.min && inner.max <= outer.max && (inner.min, inner.max) != (outer.min, outer.max);
            is_inside
                && (inner.unit, dimension) == (outer.unit, other_dimension)
                && narrow.rule.headings == broad.rule.headings
        })
    }

    /// The row that is about a hazard itself, such as lifting, as against one that merely mentions it.
    fn row_for_hazard(
        &self,
        hazard: &Term,
        task: &Phrase,
        query: &Query<'_, '_>,
        facts: &Facts<'_, '_>,
    ) -> Option<RowMatch<'_>> {
        let mut phrase = Phrase::default();
        phrase.add_phrase(task, BESIDE_HAZARD);
        phrase.add_term(facts.vocabulary, hazard, 1.0);
        let best =
            self.rows_like(&phrase, query, facts).into_iter().next().filter(|found| found.score >= LEAST_FOR_HAZARD)?;
        let is_about_it = self.wordings_of(best.row).any(|wording| {
            let is_for_its_plant =
                wording.equipment.is_empty() || wording.equipment.iter().any(|iri| facts.has_term(iri));
            wording.acts.contains(&hazard.iri) && is_for_its_plant
        });
        is_about_it.then_some(best)
    }

    /// Whether the task has a word that neither the vocabulary nor any row has.
    pub(super) fn has_strange_words(&self, task: &Task<'_>) -> bool {
        let vocabulary = &self.reader.ontology().vocabulary;
        task.unknown_words(vocabulary).any(|word| self.matcher.known_share(&Phrase::of(vocabulary, word)) < STRANGE)
    }
}
