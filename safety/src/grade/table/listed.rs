//! Rules that list their work as terms. A task meets one if its own terms are those or narrower, so all that it meets
//! fit equally, and the most severe decides.

use std::cmp::Reverse;

use itertools::Itertools;
use tailboard_ontology::ns::term;
use tailboard_ontology::{GradingRule, Term};
use tailboard_reader::Word;
use tailboard_text::{Folded, fold};

use super::constraints::{Facts, Meets, open_facts};
use super::{GradingTable, Row, RowMatch, Ruling};
use crate::grade::Fact;

impl GradingTable {
    pub(super) fn rule_by_terms(&self, facts: &Facts<'_, '_>) -> Ruling<'_> {
        let task = facts.task;
        let rows = || self.rows.iter().filter(|row| row.lists_terms());
        let met = rows().filter_map(|row| Some(RowMatch::full(row, facts.against_listed(row)?)));
        let (mut close, unlikely): (Vec<_>, Vec<_>) = met.partition(|found| !facts.would_have_said_live(found));
        // A table that has a rule for 检修 itself does not mean 大修 by it.
        let has_own_rule = |act: &Word<'_>| {
            rows().any(|row| row.rule.acts.contains(&act.term.iri) && facts.equipment(&row.rule) == Meets::Yes)
        };
        if !task.acts.is_empty() && task.acts.iter().all(has_own_rule) {
            close.retain(|found| !found.open.contains(&Fact::Act));
        }
        if close.iter().any(|found| !found.row.rule.example && found.open.is_empty() && found.row.lists_work()) {
            // An example for a hazard, such as lifting, is for other work than the utility's rule and still holds.
            close.retain(|found| !found.row.rule.example || found.row.rule.equipment.is_empty());
        }
        let depth = |iris: &[String]| iris.iter().map(|iri| facts.vocabulary.ancestors(iri).count()).max();
        close.sort_by_key(|RowMatch { row: Row { rule, rank, .. }, open, .. }| {
            let lowest = rule.voltages.first().and_then(|band| band.min);
            (*rank, open.len(), Reverse((depth(&rule.equipment), depth(&rule.acts), lowest)))
        });
        let Some(floor) = close.first() else { return Ruling::default() };
        let could_be_raised = unlikely.iter().any(|found| found.row.rank < floor.row.rank);
        let has_unknown_words = task.ends_unknown || task.unknown_words(facts.vocabulary).next().is_some();
        // 套管渗油 after 主变检修 describes the plant, and orders no more work on it.
        let only_describes = task.acts.is_empty() && task.is_on_earlier_plant;
        Ruling {
            covered: self.covers(facts, &close),
            is_firm: floor.open.is_empty() && !could_be_raised && !has_unknown_words,
            could_raise: could_be_raised.then_some(Fact::Mode).into_iter().collect(),
            strength: if only_describes { 0.0 } else { 1.0 },
            close,
            ..Ruling::default()
        }
    }

    /// Whether each act of the task has a rule that names its work.
    fn covers(&self, facts: &Facts<'_, '_>, close: &[RowMatch<'_>]) -> bool {
        let task = facts.task;
        let naming = close.iter().filter(|found| names_the_work(found) || self.is_safe_guess(facts, found));
        let naming = naming.map(|found| &found.row.rule).collect_vec();
        let has_rule = |act: &Word<'_>| naming.iter().any(|rule| facts.any_of(&rule.acts, [act.term]) != Meets::No);
        let is_mild = self.is_mild(close[0].row.rank);
        // The unknown end of 线路巡视消隐 may be graver work than the patrol.
        let may_hide_graver_work = task.ends_unknown && self.is_mildest(close[0].row.rank);
        let mut acts = task
            .acts
            .chunk_by(|compound, part| compound.span == part.span)
            .map(|readings| readings.iter().any(has_rule));
        let has_rules =
            if is_mild { acts.all(|has_rule| has_rule) } else { task.acts.is_empty() || acts.any(|has_rule| has_rule) };
        !naming.is_empty() && !may_hide_graver_work && has_rules
    }

    /// 变压器保护 may stand on the rule for 主变保护, and 铁塔施工 on that for rebuilding a line, unless that would
    /// give the mildest level to work that was only half understood.
    fn is_safe_guess(&self, facts: &Facts<'_, '_>, found: &RowMatch<'_>) -> bool {
        let names_work = match found.row.rule.equipment.is_empty() {
            true => !facts.task.acts.is_empty() && found.open == [Fact::Detail],
            false => !facts.worked_on.is_empty() || facts.is_on_a_station(),
        };
        names_work && !self.is_mildest(found.row.rank)
    }
}

/// Whether a task is surely the rule's kind of work, though perhaps at another voltage or in another mode.
fn names_the_work(RowMatch { row, open, .. }: &RowMatch<'_>) -> bool {
    let names_plant = !row.rule.equipment.is_empty() || !row.rule.wording.is_empty();
    open.iter().all(|fact| match fact {
        Fact::Equipment | Fact::Act | Fact::Detail => false,
        Fact::Voltage | Fact::Mode => true,
        Fact::Position => names_plant,
    })
}

impl Facts<'_, '_> {
    /// The facts that the task leaves open, or none if it cannot meet the rule.
    fn against_listed(&self, row: &Row) -> Option<Vec<Fact>> {
        let (rule, task) = (&row.rule, self.task);
        let equipment = Some(self.equipment(rule)).filter(|&meets| meets != Meets::No)?;
        // Known plant with no known act is taken to be maintained or rebuilt.
        let is_for_such_work = || self.terms_of("row-usual-act").any(|usual| rule.acts.contains(usual));
        let is_any_work =
            task.acts.is_empty() && equipment == Meets::Yes && !rule.equipment.is_empty() && is_for_such_work();
        let act = self.any_of(&rule.acts, task.acts.iter().chain(&task.incidental).map(|word| word.term));
        let open = open_facts([
            (Fact::Voltage, self.voltage(&rule.voltages)),
            (Fact::Act, if is_any_work { act.max(Meets::Open) } else { act }),
            (Fact::Equipment, equipment),
            (Fact::Mode, self.modes(&rule.modes)),
            (Fact::Position, self.any_of(&rule.positions, task.places.iter().map(|word| word.term)).max(Meets::Open)),
            (Fact::Detail, rule.qualifiers.iter().map(|words| self.qualifier(words)).min().unwrap_or(Meets::Yes)),
        ])?;
        let has_wording = rule.wording.iter().all(|words| task.wording.contains(&fold(words)));
        // A rule for 带电作业 as such is not meant for a job that says nothing of its mode.
        let says_nothing_of_it = open.contains(&Fact::Position) || open.contains(&Fact::Mode) && task.modes.is_empty();
        let is_meant = row.lists_work() || !says_nothing_of_it;
        (has_wording && is_meant && !self.is_excepted(row)).then_some(open)
    }

    /// The IRIs of the terms that the phrasebook gives a role.
    fn terms_of(&self, role: &str) -> impl Iterator<Item = &String> {
        self.reader.ontology().phrasebook.cues(role).filter_map(|cue| cue.means.as_ref())
    }

    /// Whether the rule is for live work of a kind that is done live only when the ticket says so.
    fn would_have_said_live(&self, found: &RowMatch<'_>) -> bool {
        let is_for_dead_work =
            found.row.rule.modes.iter().any(|mode| self.vocabulary.is_a(mode, term::DE_ENERGISED.as_str()));
        // High-voltage live work is too rare to assume of a job that states neither.
        let is_far_fetched = found.open.contains(&Fact::Voltage) && !self.has_term(term::SECONDARY_EQUIPMENT.as_str());
        let is_likely = !is_far_fetched && self.terms_of("row-often-live").any(|iri| self.has_term(iri));
        found.open.contains(&Fact::Mode) && self.task.modes.is_empty() && !is_for_dead_work && !is_likely
    }

    /// A narrower term meets a broader one. A broader one, such as 保护 for 母差保护, leaves it open.
    fn any_of<'x>(&self, wanted: &[String], held: impl IntoIterator<Item = &'x Term>) -> Meets {
        let meets = |held: &Term, wanted: &str| match () {
            () if self.vocabulary.is_a(&held.iri, wanted) => Meets::Yes,
            () if self.vocabulary.is_a(wanted, &held.iri) => Meets::Open,
            () => Meets::No,
        };
        let best = held.into_iter().flat_map(|held| wanted.iter().map(move |wanted| meets(held, wanted))).max();
        if wanted.is_empty() { Meets::Yes } else { best.unwrap_or(Meets::No) }
    }

    fn equipment(&self, rule: &GradingRule) -> Meets {
        let named = &self.task.equipment;
        if self.any_of(&rule.equipment, self.worked_on.iter().copied()) == Meets::Yes {
            return Meets::Yes;
        }
        let is_on_anything = self.task.unread.is_empty()
            && matches!(named[..], [only] if self.vocabulary.stands_for_anything(only.term));
        let is_for_a_stations_plant = || rule.equipment.iter().any(|iri| iri == term::PRIMARY_EQUIPMENT.as_str());
        if is_on_anything || self.is_on_a_station() && is_for_a_stations_plant() {
            return Meets::Open;
        }
        // A whole whose part is named is not vague: 线路绝缘子更换 is not perhaps 导线更换.
        let vague = named.iter().enumerate().filter(|(at, word)| word.term.general || at + 1 == named.len());
        // With nothing else known to be worked on, the line that a task names may be.
        let context = self.task.context.iter().filter(|_| named.is_empty());
        self.any_of(&rule.equipment, vague.map(|(_, word)| word).chain(context).map(|word| word.term)).min(Meets::Open)
    }

    /// Whether a station is all that the task says it is done to: 松风变检修.
    fn is_on_a_station(&self) -> bool {
        let task = self.task;
        let is_in_a_station = task.places.iter().any(|place| self.is_a(place.term, term::SUBSTATION));
        is_in_a_station
            && self.worked_on.is_empty()
            && task.context.is_empty()
            && task.unread.is_empty()
            && !task.acts.is_empty()
    }

    fn qualifier(&self, words: &str) -> Meets {
        let measures = self.reader.measures(&Folded::new(words));
        match measures[..] {
            [wanted] => self.measures(&[(wanted.quantity, wanted.dimension.map(str::to_owned))]),
            _ if self.surely_is(words) => Meets::Yes,
            _ => Meets::Open,
        }
    }
}
