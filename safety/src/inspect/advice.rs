//! Why a job is worth a visit, and what to look for there.

use itertools::Itertools;
use tailboard_ontology::TypicalViolation;
use tailboard_text::say;

use super::LookFor;
use super::chances::Chances;
use super::past::{Feature, Past, Tally};
use crate::ask::percent;
use crate::brief::hazards_of;
use crate::grade::{MAX_TASKS, tasks_of};
use crate::plans::{PlanRow, PlanStatus};
use crate::profile::Field;
use crate::{Reading, Result};

const THINGS_TO_LOOK_FOR: usize = 3;
/// The most features that a job's reasons name, beside its level and its crew.
const MOST_FEATURES: usize = 2;
/// A rate of fewer inspections than this is no reason.
const FEWEST_INSPECTIONS: usize = 10;

/// One job beside the ledger.
pub(super) struct Adviser<'a> {
    pub reading: &'a Reading,
    pub past: &'a Past,
    pub row: &'a PlanRow,
    pub features: &'a [Feature],
}

impl Adviser<'_> {
    /// The job's unit, or its bureau if the plan or the ledger names no unit.
    fn crew(&self) -> Option<&Feature> {
        [Field::Unit, Field::Bureau].iter().find_map(|field| self.features.iter().find(|it| it.field == *field))
    }

    /// Of the job's kinds of work that have violations, the rarest, which says most about it.
    fn kind_of_work(&self) -> Option<(&Feature, &Tally)> {
        let kinds = self.features.iter().filter(|feature| feature.field == Field::Term);
        let tallied = kinds.filter_map(|kind| Some((kind, self.past.tally(kind)?)));
        tallied.filter(|(_, tally)| tally.violations > 0).min_by_key(|(_, tally)| tally.violations)
    }

    /// The recent violations of its crew, and of its kind of work.
    pub fn counts(&self) -> [usize; 2] {
        let of_crew = self.crew().and_then(|crew| self.past.tally(crew));
        [of_crew, self.kind_of_work().map(|(_, tally)| tally)].map(|tally| tally.map_or(0, |it| it.violations))
    }

    pub fn reasons(&self, chances: Option<&Chances>) -> Vec<String> {
        let telling = match chances {
            Some(chances) => self.raising(chances),
            None => Vec::from_iter(self.kind_of_work().map(|(kind, _)| kind)),
        };
        let records = self.crew().into_iter().chain(telling).unique().take(1 + MOST_FEATURES);
        let records = records.map(|feature| self.record_in_words(feature, chances.is_some()));
        [self.level_in_words()].into_iter().chain(records).collect()
    }

    /// The features that raise the chance and whose plain rate is above the overall one too, the weightiest first.
    fn raising(&self, chances: &Chances) -> Vec<&Feature> {
        let weighed = self.features.iter().filter(|feature| feature.value.is_some()).filter_map(|feature| {
            let at = self.past.position(feature)?;
            let (tally, weight) = (&self.past.features[at].1, chances.weight(at));
            let is_high = tally.inspections >= FEWEST_INSPECTIONS && rate(tally) > rate(&self.past.overall);
            (is_high && weight > 0.0).then_some((weight, feature))
        });
        weighed.sorted_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, feature)| feature).collect()
    }

    fn level_in_words(&self) -> String {
        let declared = self.row.declared.as_deref().unwrap_or_default();
        match &self.row.level {
            Some(level) if self.row.status == PlanStatus::TooMild => {
                say!(
                    self.reading.language,
                    "风险等级 {level}，申报的 {declared} 偏低",
                    "level {level}, declared too mild at {declared}"
                )
            }
            Some(level) if self.row.status == PlanStatus::Sufficient && level != declared => {
                say!(
                    self.reading.language,
                    "风险等级 {level}，按申报的 {declared} 排序",
                    "level {level}, ranked as declared at {declared}"
                )
            }
            Some(level) => say!(self.reading.language, "风险等级 {level}", "level {level}"),
            None if declared.is_empty() => {
                say!(self.reading.language, "无法定级，须由人判断", "it cannot be graded, so a person must judge")
            }
            None => say!(
                self.reading.language,
                "无法定级，申报为 {declared}",
                "it cannot be graded, and is declared at {declared}"
            ),
        }
    }

    fn name(&self, feature: &Feature) -> String {
        let (label, value) =
            (feature.field.label(self.reading), feature.field.value_label(self.reading, feature.value.as_deref()));
        match feature.field {
            Field::Bureau | Field::Unit => value,
            Field::Term => say!(self.reading.language, "涉及{value}的作业", "work involving {value}"),
            _ => say!(self.reading.language, "{label}为{value}", "{label} {value}"),
        }
    }

    fn record_in_words(&self, feature: &Feature, by_rate: bool) -> String {
        let name = self.name(feature);
        match self.past.tally(feature) {
            Some(tally @ Tally { inspections: 1.., .. }) if by_rate => {
                let Tally { inspections, inspected_violations: count, .. } = tally;
                let [own, overall] = [tally, &self.past.overall].map(|tally| percent(rate(tally)));
                say!(
                    self.reading.language,
                    "{name}：检查 {inspections} 次，{count} 次有违章（{own}，总体 {overall}）",
                    "{name}: violations in {count} of {inspections} inspections ({own}, against {overall} overall)"
                )
            }
            Some(Tally { violations: count @ 1.., .. }) => {
                say!(self.reading.language, "{name}：违章 {count} 条", "{name}: {count} violations")
            }
            _ => say!(self.reading.language, "{name}：没有记录", "{name}: no records"),
        }
    }

    /// The gravest hazard, what the crew does wrong most and what goes wrong most on such work; then the next of each.
    pub fn look_for(&self) -> Result<Vec<LookFor>> {
        let of_crew = self.crew().and_then(|crew| Some((crew, self.past.tally(crew)?)));
        let [of_crew, of_work] = [of_crew, self.kind_of_work()]
            .map(|found| found.map(|(feature, tally)| self.recorded(&self.name(feature), tally)).unwrap_or_default());
        let lists = [self.hazards()?, of_crew, of_work].into_iter().flat_map(|list| list.into_iter().enumerate());
        let in_turn = lists.sorted_by_key(|(place, _)| *place).map(|(_, thing)| thing);
        let anywhere = std::iter::once_with(|| {
            self.recorded(&say!(self.reading.language, "全部作业", "all work"), &self.past.overall)
        });
        Ok(in_turn.chain(anywhere.flatten()).unique_by(|it| it.title.clone()).take(THINGS_TO_LOOK_FOR).collect())
    }

    fn hazards(&self) -> Result<Vec<LookFor>> {
        if self.row.grade.is_none() {
            return Ok(Vec::new());
        }
        let (reading, tasks) = (self.reading, tasks_of(self.reading, &self.row.request)?);
        let found = hazards_of(reading, &self.row.request.text, &tasks[..tasks.len().min(MAX_TASKS)])?;
        let things = found.iter().map(|found| LookFor {
            title: found.hazard.label.get(reading.language).to_owned(),
            basis: say!(self.reading.language, "这项作业的危险点", "a hazard of this job"),
            control: found.controls.first().map(|control| control.label.get(reading.language).to_owned()),
        });
        Ok(things.collect())
    }

    /// The commonest typical violations of a tally that can occur on this job.
    fn recorded(&self, whose: &str, tally: &Tally) -> Vec<LookFor> {
        let reading = self.reading;
        let things = tally.commonest(reading).into_iter().filter_map(|(iri, count)| {
            let typical = reading.ontology.typical_violation(iri).filter(|typical| self.can_occur(typical))?;
            Some(LookFor {
                title: typical.label.get(reading.language).to_owned(),
                basis: say!(self.reading.language, "{whose}查到过 {count} 次", "found {count} times for {whose}"),
                control: Some(typical.control.get(reading.language).to_owned()).filter(|text| !text.is_empty()),
            })
        });
        things.take(THINGS_TO_LOOK_FOR).collect()
    }

    fn can_occur(&self, typical: &TypicalViolation) -> bool {
        let vocabulary = &self.reading.ontology.vocabulary;
        let kinds = self.features.iter().filter(|feature| feature.field == Field::Term);
        let terms = kinds.filter_map(|kind| vocabulary.get(kind.value.as_ref()?));
        let mut terms = terms.flat_map(|term| term.implies.iter().chain([&term.iri]));
        typical.concerns.is_empty() || terms.any(|iri| typical.concerns.iter().any(|work| vocabulary.is_a(iri, work)))
    }
}

fn rate(tally: &Tally) -> f64 {
    tally.inspected_violations as f64 / tally.inspections.max(1) as f64
}
