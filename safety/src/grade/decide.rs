//! The level of one task.

use tailboard_inference::grades::{Neighbour, proposal};
use tailboard_reader::Task;
use tailboard_text::fold;

use super::compare::{self, counterpart, is_graver, share};
use super::history::Found;
use super::table::{Query, Ruling, notes_for};
use super::{AbstentionKind, Basis, Judge, NoteOutcome};
use crate::Result;

/// Texts this alike are the same job, however little of it is understood.
const SAME_TEXT: f32 = 0.9;
/// Texts this alike are worth showing even if their equipment differs.
const LIKE_TEXT: f32 = 0.5;

/// A close precedent, read as the task was.
pub(super) struct Weighed<'a> {
    pub neighbour: Neighbour,
    pub rank: usize,
    /// Its task that is most like the one being graded.
    pub task: Task<'a>,
    pub raised: bool,
    /// All the tasks of its ticket.
    ticket: Vec<Task<'a>>,
    wording: String,
}

/// A task's level as a rank, 0 being the most severe.
pub(super) struct Verdict<'a> {
    pub ruling: Ruling<'a>,
    pub precedents: Vec<Weighed<'a>>,
    /// What the table requires, with its notes.
    pub floor: Option<usize>,
    pub notes: Vec<NoteOutcome>,
    pub at_least: Option<usize>,
    pub basis: Option<Basis>,
    /// Why `at_least` cannot stand as the level.
    pub abstention: Option<AbstentionKind>,
}

impl<'a> Judge<'a> {
    pub(super) fn decide<'t>(
        &self,
        text: &str,
        task: &Task<'a>,
        ruling: Ruling<'t>,
        is_narrative: bool,
    ) -> Result<Verdict<'t>>
    where
        'a: 't,
    {
        let noted = self.scale.zip(ruling.rank()).map(|(scale, rank)| notes_for(self.reading, scale, task, rank));
        let (floor, notes) = noted.transpose()?.unzip();
        let (notes, basis) = (notes.unwrap_or_default(), floor.map(|_| Basis::Rule));
        let mut verdict =
            Verdict { ruling, precedents: Vec::new(), floor, notes, at_least: floor, basis, abstention: None };
        if verdict.ruling.is_aside {
            return Ok(verdict);
        }
        let names_equipment = !task.worked_on(&self.reading.ontology.vocabulary).is_empty();
        let is_understood = verdict.ruling.covered || !task.acts.is_empty() && !task.ends_unknown && names_equipment;
        // A task that is understood is looked up by its own words, so that its neighbours on the ticket cannot dilute it.
        let words =
            if is_understood && !is_narrative { own_words(text, task) } else { task.sentence.slice(text).to_owned() };
        let linked = if is_narrative { self.reading.reader.tasks(text) } else { vec![task.clone()] };
        let Found { close, cheapest } = self.history.find(&words, &linked, 0)?;
        let precedents = close.into_iter().map(|neighbour| self.weigh(task, neighbour));
        verdict.precedents = precedents.filter(|precedent| is_narrative || self.is_relevant(task, precedent)).collect();
        if let Some(floor) = floor.filter(|_| verdict.ruling.covered) {
            self.raise(task, floor, &mut verdict);
        } else if is_narrative && cheapest.is_some() {
            let same = verdict.precedents.iter().filter(|precedent| precedent.neighbour.text >= SAME_TEXT);
            let rank = same.map(|precedent| precedent.rank).chain(cheapest).min();
            (verdict.at_least, verdict.basis) = (rank, Some(Basis::Precedents));
        } else if is_narrative || !self.follow_precedents(task, is_understood, cheapest, &mut verdict) {
            verdict.abstention = Some(match () {
                () if self.table.is_empty() && self.history.jobs.is_empty() => AbstentionKind::NothingToGradeBy,
                () if !task.names_work() => AbstentionKind::NoKnownWork,
                () if is_narrative || is_understood && floor.is_none() => AbstentionKind::NotCovered,
                () if is_understood && verdict.ruling.certain().is_some() => AbstentionKind::NotCovered,
                () => AbstentionKind::NotUnderstood,
            });
        }
        Ok(verdict)
    }

    /// Sharing a voltage and 更换 makes two jobs similar in structure, but one is no precedent for the other.
    fn is_relevant(&self, task: &Task<'_>, precedent: &Weighed<'_>) -> bool {
        let (vocabulary, theirs) = (&self.reading.ontology.vocabulary, &precedent.task);
        let shares_words =
            || !task.unread.is_empty() && task.unread.iter().all(|word| precedent.wording.contains(word));
        precedent.neighbour.text >= LIKE_TEXT
            || share(vocabulary, &task.equipment, &theirs.equipment)
            || task.equipment.is_empty() && (task.unread.is_empty() || shares_words())
    }

    pub(super) fn weigh(&self, task: &Task<'_>, neighbour: Neighbour) -> Weighed<'a> {
        let (job, vocabulary) = (&self.history.jobs[neighbour.job], &self.reading.ontology.vocabulary);
        let ticket = job.tasks(self.reading);
        let task = counterpart(vocabulary, task, &ticket).clone();
        Weighed { neighbour, rank: job.rank, task, raised: false, ticket, wording: fold(&job.text) }
    }

    /// A precedent raises nothing if it is other work, if it had a hazard such as a crossing that the task has not, or if
    /// the rules ask more of it, as they do of 500 kV.
    fn raise(&self, task: &Task<'_>, floor: usize, verdict: &mut Verdict<'_>) {
        let vocabulary = &self.reading.ontology.vocabulary;
        let vote = |precedent: &Weighed<'_>| {
            if precedent.rank >= floor {
                return floor;
            }
            let by_rules = precedent
                .ticket
                .iter()
                .filter_map(|task| Some(self.table.rule_on(&Query::alone(task)).certain()?.row.rank))
                .min();
            let is_other_work = precedent.neighbour.text < SAME_TEXT
                && [(&task.equipment, &precedent.task.equipment), (&task.acts, &precedent.task.acts)]
                    .iter()
                    .any(|(own, theirs)| !own.is_empty() && !theirs.is_empty() && !share(vocabulary, own, theirs));
            let has_further_hazard = precedent
                .ticket
                .iter()
                .flat_map(|theirs| &theirs.incidental)
                .any(|hazard| task.words().all(|own| !vocabulary.is_a(&own.term.iri, &hazard.term.iri)));
            let is_explained = is_other_work
                || has_further_hazard
                || by_rules.is_some_and(|own| own < floor)
                || compare::voltage(task).is_some() && compare::voltage(&precedent.task) > compare::voltage(task)
                || by_rules.is_none() && is_graver(vocabulary, &precedent.task, task);
            if is_explained { floor } else { precedent.rank }
        };
        let votes: Vec<_> =
            verdict.precedents.iter().map(|precedent| (precedent.neighbour.similarity, vote(precedent))).collect();
        if let Some(proposed) = proposal(&votes).filter(|&rank| rank < floor) {
            (verdict.at_least, verdict.basis) = (Some(proposed), Some(Basis::Raised));
            verdict
                .precedents
                .iter_mut()
                .zip(votes)
                .for_each(|(precedent, (_, rank))| precedent.raised = rank <= proposed);
        }
    }

    /// Grades work that no rule covers, and tells whether that gives a level.
    fn follow_precedents(
        &self,
        task: &Task<'_>,
        is_understood: bool,
        cheapest: Option<usize>,
        verdict: &mut Verdict<'_>,
    ) -> bool {
        let vocabulary = &self.reading.ontology.vocabulary;
        let is_alike = |precedent: &&Weighed<'_>| {
            let has_its_words =
                || !task.unread.is_empty() && task.unread.iter().all(|word| precedent.wording.contains(word));
            let has_its_act = task.acts.is_empty() || share(vocabulary, &task.acts, &precedent.task.acts);
            precedent.neighbour.text >= SAME_TEXT && task.unread.is_empty()
                || has_its_act && (is_understood || has_its_words())
        };
        let alike: Vec<_> = verdict.precedents.iter().filter(is_alike).collect();
        let (milder, comparable): (Vec<_>, Vec<_>) =
            alike.iter().partition(|precedent| is_graver(vocabulary, task, &precedent.task));
        let votes = |precedents: &[&&Weighed<'_>]| {
            precedents.iter().map(|one| (one.neighbour.similarity, one.rank)).collect::<Vec<_>>()
        };
        let lacks_voltage = compare::voltage(task).is_none();
        let worst = alike.iter().filter(|precedent| lacks_voltage && compare::voltage(&precedent.task).is_some());
        let proposals = [proposal(&votes(&comparable)), proposal(&votes(&milder)), worst.map(|one| one.rank).min()];
        // The model may lean to the severe side of the precedents, but not beyond them.
        let severest = comparable.iter().map(|precedent| precedent.rank).min();
        let by_cost = cheapest.zip(severest).map(|(cheapest, severest)| cheapest.max(severest));
        let proposed = proposals.into_iter().chain([by_cost]).flatten().min();
        if let Some(proposed) = proposed.filter(|&rank| verdict.at_least.is_none_or(|floor| rank <= floor)) {
            (verdict.at_least, verdict.basis) = (Some(proposed), Some(Basis::Precedents));
        }
        !comparable.is_empty()
    }
}

/// The task's own words, with those that it shares with others and the remarks on it, in the order of the text.
fn own_words(text: &str, task: &Task<'_>) -> String {
    let shared =
        task.words().map(|word| word.span).chain(task.voltages.iter().chain(&task.station).map(|stated| stated.span));
    let mut spans: Vec<_> = [task.span].into_iter().chain(task.remarks.iter().copied()).chain(shared).collect();
    spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
    spans.dedup_by(|inner, outer| outer.contains(*inner));
    let parts: Vec<_> = spans.iter().map(|span| span.slice(text)).filter(|part| !part.is_empty()).collect();
    parts.join("，")
}
