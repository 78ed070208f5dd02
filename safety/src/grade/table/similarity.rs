//! Finding a task's row by its words, and deciding whether the best rows are good enough to grade by.

use itertools::Itertools;
use tailboard_ontology::ns::term;
use tailboard_ontology::{Term, Vocabulary};
use tailboard_reader::{Measure, Reader, Task};
use tailboard_text::Folded;

use super::constraints::{Facts, Meets};
use super::row::{Row, Wording};
use super::{GradingTable, RowMatch, Ruling, k, most_severe_first, outranking};
use crate::grade::Fact;
use crate::matcher::{Fit, Phrase};

/// How many of the most similar wordings are checked against a task's facts.
const SHORTLIST: usize = 60;

/// A task with the words around it that help to find its row.
#[derive(Clone)]
pub(in crate::grade) struct Query<'t, 'a> {
    pub task: &'t Task<'a>,
    /// The other clauses of the same piece of work.
    pub related: Vec<&'t Task<'a>>,
    /// The other work of its sentence.
    pub around: Vec<&'t Task<'a>>,
    /// It is the first clause of its piece of work, and so speaks for all of it.
    pub leads: bool,
}

impl<'t, 'a> Query<'t, 'a> {
    pub fn alone(task: &'t Task<'a>) -> Self {
        Self { task, related: Vec::new(), around: Vec::new(), leads: true }
    }

    /// The task's own measures or, lacking any, those of its related clauses.
    pub(super) fn measures(&self) -> Vec<Measure<'a>> {
        let tasks = [self.task].into_iter().chain(self.related.iter().copied());
        tasks.flat_map(|task| task.measures.iter().copied()).collect()
    }

    pub(super) fn phrase(&self, reader: &Reader) -> Phrase {
        let vocabulary = &reader.ontology().vocabulary;
        let mut phrase = own_phrase(vocabulary, self.task);
        for (tasks, weight) in [
            (&self.related, if self.leads { k("LEADS", 0.6) } else { k("RELATED", 0.6) }),
            (&self.around, k("AROUND", 0.4)),
        ] {
            tasks.iter().for_each(|task| phrase.add_phrase(&own_phrase(vocabulary, task), weight));
        }
        phrase
    }
}

fn own_phrase(vocabulary: &Vocabulary, task: &Task<'_>) -> Phrase {
    let mut phrase = Phrase::default();
    // A person's correction has no span, and outweighs the words that it corrects.
    let is_corrected = task.equipment.iter().chain(&task.acts).any(|word| word.span.is_empty());
    phrase.add_text(vocabulary, &task.own_words, if is_corrected { 0.3 } else { k("WORDS", 0.8) });
    phrase.add_text(vocabulary, &task.remark_words, k("REMARK", 0.6));
    // Chinese puts the thing itself last: work on GIS基础 is work on a foundation.
    let (wholes, head) = task.equipment.split_at(task.equipment.len().saturating_sub(1));
    let kinds = [
        (head, k("HEADWORD", 1.0)),
        (wholes, k("WHOLES", 0.7)),
        (&task.acts, k("ACT", 1.0)),
        (&task.modes, k("MODE", 0.8)),
        (&task.context, k("CONTEXT", 0.6)),
    ];
    for (words, weight) in kinds {
        words.iter().for_each(|word| phrase.add_term(vocabulary, word.term, weight));
    }
    if let Some((sort, kind)) = &task.station_sort {
        phrase.add_text(vocabulary, sort, k("SORT", 0.9));
        phrase.add_term(vocabulary, kind, if kind.broader.is_empty() { k("STATION", 0.3) } else { k("SORT", 0.9) });
    }
    task.denied.iter().for_each(|term| phrase.add_tag(&["not", &term.iri], k("NOT", 1.5)));
    phrase
}

/// The terms of a query that a row's terms are compared with.
struct Sought<'a> {
    acts: Vec<&'a Term>,
    equipment: Vec<&'a Term>,
    /// Every term that it asserts.
    asserted: Vec<&'a Term>,
}

/// Whether both sides name terms, and none of the task's is one of the row's, a kind of it, broader, or a part of it.
fn disagree(vocabulary: &Vocabulary, own: &[&Term], theirs: &[String]) -> bool {
    let are_related = |(own, theirs): (&&Term, &String)| {
        vocabulary.is_a(&own.iri, theirs)
            || vocabulary.is_a(theirs, &own.iri)
            || vocabulary.is_part_of(&own.iri, theirs)
    };
    !own.is_empty() && !theirs.is_empty() && !own.iter().cartesian_product(theirs).any(are_related)
}

/// Whether a row is for a part of the task's plant, or for its sister, and not for the plant itself. Their names are
/// alike, as 主变 and 主变套管 or 线路保护 and 母线保护 are, so similarity cannot tell.
fn is_for_other_plant(vocabulary: &Vocabulary, own: &[&Term], theirs: &[String]) -> bool {
    let is_part_or_sister = |(own, theirs): (&&Term, &String)| {
        let parents = vocabulary.get(theirs).into_iter().flat_map(|theirs| &theirs.broader);
        vocabulary.is_part_of(theirs, &own.iri) || parents.into_iter().any(|parent| own.broader.contains(parent))
    };
    disagree(vocabulary, own, theirs) && own.iter().cartesian_product(theirs).any(is_part_or_sister)
}

/// The product of the factors whose condition holds.
fn product<const N: usize>(factors: [(bool, f32); N]) -> f32 {
    factors.iter().filter(|(holds, _)| *holds).map(|(_, factor)| factor).product()
}

impl GradingTable {
    /// The rows that the task's facts allow, the most similar first.
    pub(super) fn rows_like(&self, phrase: &Phrase, query: &Query<'_, '_>, facts: &Facts<'_, '_>) -> Vec<RowMatch<'_>> {
        let tasks = || [query.task].into_iter().chain(query.related.iter().copied());
        let speaks_for = || tasks().take(if query.leads { usize::MAX } else { 1 });
        let sought = Sought {
            acts: speaks_for().flat_map(|task| &task.acts).map(|word| word.term).collect(),
            equipment: speaks_for().flat_map(|task| task.worked_on(facts.vocabulary)).collect(),
            asserted: tasks()
                .flat_map(|task| facts.vocabulary.find(&Folded::new(&task.own_words)))
                .map(|(_, term)| term)
                .collect(),
        };
        let mut shortlist = self.matcher.fits(phrase).into_iter().take(SHORTLIST).collect_vec();
        if let Some((vectors, embedding)) = self.vectors.as_ref().map(|vectors| (vectors, vectors.embed(query))) {
            for fit in &mut shortlist {
                fit.similarity = vectors.blend(&embedding, self.wordings[fit.wording].row, fit.similarity);
            }
        }
        let shortlist = shortlist.into_iter();
        let scored = shortlist.map(|fit| (&self.wordings[fit.wording], self.score(fit, &sought, facts))).collect_vec();
        let (mut allowed, mut outgrown) = (Vec::new(), Vec::new());
        for &(wording, own_score) in &scored {
            // A table often spells the work out for one band, and is brief about the same work in the next.
            let other_bands = scored.iter().filter(|(other, _)| self.differ_by_band(wording, other));
            let score = other_bands.map(|(_, score)| k("SIBLING", 0.85) * score).fold(own_score, f32::max);
            let row = &self.rows[wording.row];
            let is_other_work = is_for_other_plant(facts.vocabulary, &sought.equipment, &wording.equipment)
                || k("ACTTOO", 1.0) > 0.5
                    && row.rank + 1 == self.levels
                    && disagree(facts.vocabulary, &sought.acts, &wording.acts);
            let lacks_its_plant = disagree(facts.vocabulary, &sought.equipment, &wording.equipment);
            match facts.against(row, wording) {
                Some(open) => allowed.push(RowMatch {
                    row,
                    score: score * self.agreement(wording, facts),
                    open,
                    is_other_work,
                    lacks_its_plant,
                }),
                None if facts.exceeds(&wording.measures) && facts.voltage(&wording.voltages) != Meets::No => {
                    outgrown.push(RowMatch { row, score, open: vec![Fact::Detail], is_other_work, lacks_its_plant });
                }
                None => {}
            }
        }
        // Work that is deeper or higher than every band of its kind is no milder than any of them.
        let in_band = allowed
            .iter()
            .filter(|found| self.has_band(found.row, Fact::Detail) && !found.open.contains(&Fact::Detail));
        let best_in_band = in_band.map(|found| found.score).fold(0.0, f32::max);
        allowed.extend(outgrown.into_iter().filter(|found| k("OUTGROWN", 0.8) * found.score > best_in_band));
        allowed.sort_by(|a, b| b.score.total_cmp(&a.score));
        allowed.into_iter().unique_by(|found| &found.row.rule.iri).collect()
    }

    /// Whether two wordings stand under the same headings, and one is for other voltages than the other.
    fn differ_by_band(&self, one: &Wording, other: &Wording) -> bool {
        let [own_headings, other_headings] = [one, other].map(|wording| &self.rows[wording.row].rule.headings);
        let mut bands = one.voltages.iter().cartesian_product(&other.voltages).peekable();
        bands.peek().is_some()
            && bands.all(|(own, other)| !own.overlaps(*other))
            && own_headings.len() > 1
            && own_headings == other_headings
    }

    /// The similarity of the words, lessened where the task's terms disagree with the row's.
    fn score(&self, fit: Fit, sought: &Sought<'_>, facts: &Facts<'_, '_>) -> f32 {
        let (vocabulary, wording) = (facts.vocabulary, &self.wordings[fit.wording]);
        let is_asserted = |iri: &String| sought.asserted.iter().any(|term| vocabulary.is_a(&term.iri, iri));
        let balance = k("BALANCE", 0.3);
        let similarity = fit.similarity.powf(1.0 - balance) * fit.of_text.sqrt().powf(balance);
        similarity
            * product([
                (disagree(vocabulary, &sought.acts, &wording.acts), k("OTHERACT", 0.8)),
                (disagree(vocabulary, &sought.equipment, &wording.equipment), k("OTHERPLANT", 0.8)),
                (self.rows[wording.row].denied.iter().any(is_asserted), k("DENIED", 0.7)),
            ])
    }

    /// How much the task's facts speak for a row that they allow, beyond its words.
    fn agreement(&self, wording: &Wording, facts: &Facts<'_, '_>) -> f32 {
        let rule = &self.rows[wording.row].rule;
        let is_its_trade =
            |trade: &String| rule.headings.iter().any(|heading| heading.contains(trade) || trade.contains(heading));
        let is_for_dead_work =
            wording.modes.iter().any(|mode| facts.vocabulary.is_a(mode, term::DE_ENERGISED.as_str()));
        let voltage = facts.voltage(&wording.voltages);
        product([
            (facts.task.trade.as_ref().is_some_and(is_its_trade), k("TRADE", 1.25)),
            (voltage == Meets::Open && facts.task.station.is_some(), k("BELOWSTATION", 0.8)),
            (voltage == Meets::Yes && !wording.voltages.is_empty(), k("VOLTAGE", 1.05)),
            (facts.measures(&wording.measures) == Meets::Yes && !wording.measures.is_empty(), k("MEASURE", 1.25)),
            (
                facts.modes(&wording.modes) == Meets::Open && rule.modes.is_empty() && !is_for_dead_work,
                k("OPENMODE", 0.9),
            ),
        ])
    }

    /// The ruling by similarity alone. `similar` are the task's [`Self::rows_like`].
    pub(super) fn rule_by_wording<'t>(
        &'t self,
        query: &Query<'_, '_>,
        phrase: &Phrase,
        facts: &Facts<'_, '_>,
        similar: &[RowMatch<'t>],
    ) -> Ruling<'t> {
        let Some(best) = similar.first().map(|found| found.score) else { return Ruling::default() };
        // Rows that differ by a band are worded differently for that reason, so a missing fact leaves more of them in play.
        let is_close = |found: &&RowMatch<'_>| {
            let hangs_on_same_fact = similar[0].open.iter().any(|&fact| self.has_band(found.row, fact))
                || k("STATED", 1.0) > 0.5
                    && !self.has_band(similar[0].row, Fact::Detail)
                    && self.wordings_of(found.row).any(|wording| facts.speaks_of(&wording.measures));
            found.score >= best * if hangs_on_same_fact { k("CLOSEOPEN", 0.72) } else { k("CLOSE", 0.94) }
        };
        let close = similar.iter().filter(is_close).collect_vec();
        let is_outdone = |broad: &RowMatch<'_>| {
            close.iter().any(|narrow| narrow.open.is_empty() && self.has_narrower_band(narrow.row, broad.row))
        };
        let close = outranking(close.iter().copied().filter(|found| !is_outdone(found)).cloned().collect());
        let strength = best / self.matcher.known_share(phrase).sqrt();
        // A mild row for other work would be a confident low grade.
        let cannot_decide = |found: &RowMatch<'_>| {
            found.row.lists_terms() || k("OTHERWORK", 1.0) > 0.5 && found.is_other_work && self.is_mild(found.row.rank)
        };
        if close.iter().all(cannot_decide) || strength < k("LEAST", 0.22) {
            return Ruling::default();
        }
        let hazards = query.task.incidental.iter().filter_map(|hazard| self.row_for_hazard(hazard.term, query, facts));
        let mut close = most_severe_first(close);
        let rank = close[0].row.rank;
        close.splice(..0, hazards.filter(|found| found.row.rank < rank).min_by_key(|found| found.row.rank));
        let agree = close.iter().map(|found| found.row.rank).all_equal();
        Ruling {
            covered: best
                >= if close.iter().all(|found| found.lacks_its_plant) {
                    k("LEASTOTHER", 0.33)
                } else if self.is_mild(rank) {
                    k("LEASTMILD", 0.25)
                } else {
                    k("LEAST", 0.22)
                },
            is_firm: agree
                && best >= k("FIRM", 0.45)
                && close[0].open.is_empty()
                && !close[0].is_other_work
                && !self.has_strange_words(query.task),
            strength,
            close,
            ..Ruling::default()
        }
    }

    fn wordings_of(&self, row: &Row) -> impl Iterator<Item = &Wording> {
        self.wordings.iter().filter(move |wording| std::ptr::eq(&self.rows[wording.row], row))
    }

    /// Whether a row is for only some voltages, or only some depths or the like.
    fn has_band(&self, row: &Row, fact: Fact) -> bool {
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
    fn row_for_hazard(&self, hazard: &Term, query: &Query<'_, '_>, facts: &Facts<'_, '_>) -> Option<RowMatch<'_>> {
        let mut phrase = Phrase::default();
        phrase.add_phrase(&query.phrase(&self.reader), k("HAZARDREST", 0.4));
        phrase.add_term(facts.vocabulary, hazard, 1.0);
        let best =
            self.rows_like(&phrase, query, facts).into_iter().next().filter(|found| found.score >= k("HAZARD", 0.3))?;
        let is_about_it = |wording: &Wording| {
            wording.acts.contains(&hazard.iri)
                && (wording.equipment.is_empty() || wording.equipment.iter().any(|iri| facts.has_term(iri)))
        };
        let is_its_row = self.wordings_of(best.row).any(is_about_it);
        is_its_row.then_some(best)
    }

    /// Whether the task has a word that neither the vocabulary nor any row has.
    pub(super) fn has_strange_words(&self, task: &Task<'_>) -> bool {
        let vocabulary = &self.reader.ontology().vocabulary;
        task.unread.iter().any(|word| {
            vocabulary.named(word).is_none()
                && self.matcher.known_share(&Phrase::of(vocabulary, word)) < k("STRANGE", 0.3)
        })
    }
}
