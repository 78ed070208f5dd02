//! The saved questions that are cases of an inquiry: from a name and parameters to the inquiry, and back.

use itertools::Itertools;
use jiff::civil::Date;
use serde_json::{Map, Value, json};
use tailboard_text::{Voltage, message};

use super::inquiry::Analysis::{self, *};
use super::inquiry::{Filter, Inquiry, Measure, Ranking, Subject, Table, Test, role};
use crate::query::{Body, Question, Questions};
use crate::{Error, Result};

/// The shape of inquiry that a saved question stands for. Its parameters are the filters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Case {
    /// The rate of each bureau, the highest first.
    BureauRates,
    /// The list of the serious violations of one unit, or of every outside crew.
    SeriousViolations,
    Of(Analysis),
}

/// Each case with the name of its saved question and that file's `use_case`. Where the words of a question fit two, it
/// is the earlier.
pub(super) const CASES: [(Case, &str, &str); 15] = [
    (Case::Of(SeverePlannedJobs), "severe-planned-jobs", "planned_at_level"),
    (Case::Of(DeclaredTooMild), "declared-too-mild", "declared_too_mild"),
    (Case::Of(HabitualViolators), "habitual-violators", "habitual_violators"),
    (Case::Of(CampaignEffect), "campaign-effect", "campaign_effect"),
    (Case::Of(OutsideCrews), "outside-crews", "outside_crews"),
    (Case::Of(BureauAgainstCompany), "bureau-against-company", "bureau_against_company"),
    (Case::Of(ViolationFactors), "violation-factors", "violation_factors"),
    (Case::BureauRates, "bureau-rates", "bureau_rates"),
    (Case::SeriousViolations, "serious-violations", "serious_violations"),
    (Case::Of(CommonestViolations), "commonest-violations", "commonest_violations"),
    (Case::Of(CausesTogether), "causes-together", "causes_together"),
    (Case::Of(CauseEvidence), "cause-evidence", "evidence"),
    (Case::Of(AccidentCauses), "accident-causes", "causes_of_accident"),
    (Case::Of(AccidentsOnWork), "accidents-on-work", "accidents"),
    (Case::Of(CommonestCauses), "commonest-causes", "commonest_causes"),
];

/// A saved question's parameters, checked: texts, numbers and dates as written, and anything of the ontology by its IRI.
pub(super) trait Given {
    fn list(&self, name: &str) -> Vec<String>;

    fn get(&self, name: &str) -> Option<String> {
        self.list(name).pop()
    }

    fn day(&self, name: &str) -> Result<Option<Date>> {
        self.get(name).map(|day| crate::calendar::day(&day)).transpose()
    }
}

impl Case {
    pub fn answering(question: &Question) -> Option<Self> {
        CASES.iter().find(|(.., use_case)| question.body() == Body::UseCase(use_case)).map(|(case, ..)| *case)
    }

    pub fn name(self) -> &'static str {
        CASES.iter().find(|(case, ..)| *case == self).map_or("", |(_, name, _)| name)
    }

    /// None if the workspace's owner has deleted it, or has it answered in another way.
    pub fn question(self, questions: &Questions) -> Option<&Question> {
        questions.get(self.name()).ok().filter(|question| Self::answering(question) == Some(self))
    }

    pub fn analysis(self) -> Option<Analysis> {
        if let Self::Of(analysis) = self { Some(analysis) } else { None }
    }

    pub fn subject(self) -> Subject {
        self.analysis().map_or(Subject::Violations, Analysis::subject)
    }

    /// The case whose shape an inquiry has, whatever else it filters by.
    pub fn of(table: &Table, inquiry: &Inquiry) -> Option<Self> {
        let is_plain = inquiry.subject == Subject::Violations && inquiry.part.is_empty() && inquiry.threshold.is_none();
        let is_of_crew = |filter: &Filter| {
            !filter.negated && [role::BUREAU, role::UNIT, role::OPERATING_UNIT].contains(&filter.column.as_str())
        };
        let is_of_serious = || table.serious().is_some_and(|serious| inquiry.filters.contains(&serious));
        match (&inquiry.measure, inquiry.group_by.as_deref()) {
            (Measure::Analysis(analysis), _) => Some(Self::Of(*analysis)),
            _ if !is_plain || inquiry.ranking.is_some_and(|ranking| ranking.lowest_first) => None,
            (Measure::Rate, Some(role::BUREAU)) if inquiry.sides().is_empty() => Some(Self::BureauRates),
            (Measure::List, None) if is_of_serious() && inquiry.filters.iter().any(is_of_crew) => {
                Some(Self::SeriousViolations)
            }
            _ => None,
        }
    }

    pub fn inquiry(self, table: &Table, given: &impl Given, today: Date) -> Result<Inquiry> {
        let mut inquiry =
            Inquiry { subject: self.subject(), filters: self.filters(table, given, today)?, ..Inquiry::default() };
        match self {
            Self::Of(analysis) => inquiry.measure = Measure::Analysis(analysis),
            Self::BureauRates => {
                (inquiry.measure, inquiry.group_by) = (Measure::Rate, Some(role::BUREAU.into()));
                inquiry.ranking = Some(Ranking { lowest_first: false, places: Some(1) });
            }
            Self::SeriousViolations => {
                let crews = given.get("unit").is_none().then(|| table.outside()).transpose()?;
                let needed: Option<Vec<_>> = crews.into_iter().chain([table.serious()]).collect();
                inquiry.filters.extend(needed.ok_or_else(|| {
                    Error::NotFound(message!(
                        "台账没有记下违章级别或作业单位，无法列出。",
                        "The ledger does not give the severity or the crew's unit, so there is no list."
                    ))
                })?);
                inquiry.measure = Measure::List;
            }
        }
        Ok(inquiry)
    }

    fn filters(self, table: &Table, given: &impl Given, today: Date) -> Result<Vec<Filter>> {
        let ontology = &table.reading.ontology;
        let terms = given.list("terms");
        let terms = terms.iter().filter_map(|iri| ontology.vocabulary.get(iri)).map(|term| term.label.zh.clone());
        let mut filters = terms.chain(given.get("station")).map(|name| table.about(&name)).collect_vec();
        filters.extend(given.get("kilovolts").and_then(|number| Some(table.at_voltage(number.parse().ok()?))));
        filters.extend(given.get("unit").map(|name| table.of_unit(&name)).transpose()?);
        filters.extend(given.get("cause").and_then(|iri| table.with_cause(&iri)));
        let level = given.get("level").and_then(|iri| ontology.level(&iri));
        filters.extend(level.and_then(|(_, mildest)| table.at_levels(0..=mildest.rank)));
        let day = given.day("date")?;
        let only_day = day.filter(|_| self != Self::Of(CampaignEffect));
        let (from, to) = (day.or(given.day("from")?), only_day.or(given.day("to")?));
        let to = to.or(from.map(|from| table.last_day(today).max(from)));
        filters.extend(to.map(|to| Filter::new(role::DATE, Test::Period { from, to })));
        Ok(filters)
    }

    /// The values with which `question` would make this inquiry. None if it has no parameter for one of the filters.
    pub fn parameters(self, table: &Table, inquiry: &Inquiry, question: &Question) -> Option<Map<String, Value>> {
        let is_implied = |filter: &Filter| {
            let implied = [table.serious(), table.outside().ok().flatten()];
            self == Self::SeriousViolations && implied.iter().flatten().contains(filter)
        };
        let mut values = Map::new();
        for filter in inquiry.filters.iter().filter(|filter| !is_implied(filter)) {
            for (name, value) in self.parameters_of(table, inquiry, filter, question)? {
                match (question.parameters.get(name)?.list, values.get_mut(name)) {
                    (true, Some(Value::Array(earlier))) => earlier.push(value),
                    (_, Some(_)) => return None,
                    (is_list, None) => _ = values.insert(name.into(), if is_list { json!([value]) } else { value }),
                }
            }
        }
        question.missing(&values).is_empty().then_some(values)
    }

    fn parameters_of(
        self,
        table: &Table,
        inquiry: &Inquiry,
        filter: &Filter,
        question: &Question,
    ) -> Option<Vec<(&'static str, Value)>> {
        let ontology = &table.reading.ontology;
        let one = match (filter.column.as_str(), &filter.any_of[..]) {
            _ if filter.negated => return None,
            (_, [Test::About(name)]) => {
                ontology.vocabulary.named(name).map_or(("station", json!(name)), |term| ("terms", json!(term.iri)))
            }
            (role::VOLTAGE, _) => ("kilovolts", json!(filter.voltage().map(Voltage::kilovolts)?)),
            (role::BUREAU | role::UNIT, _) => ("unit", json!(filter.only_value()?)),
            (role::CAUSE, _) => ("cause", json!(table.cause_of(filter)?.iri)),
            (role::LEVEL, _) => ("level", json!(table.mildest_level(filter)?.name)),
            (role::DATE, [Test::Period { from, to }]) => {
                let is_start = self == Self::Of(CampaignEffect) && inquiry.group_by.is_none();
                if !is_start && (*from != Some(*to) || !question.parameters.contains_key("date")) {
                    return Some(from.iter().map(|from| ("from", json!(from))).chain([("to", json!(to))]).collect());
                }
                ("date", json!((*from)?))
            }
            _ => return None,
        };
        Some(vec![one])
    }
}

#[cfg(test)]
mod tests;
