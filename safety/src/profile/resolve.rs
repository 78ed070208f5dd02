//! From a filter as a user gave it to one whose names, terms and dates are the workspace's, and from that to words.

use itertools::Itertools;
use jiff::civil::Date;
use oxrdf::Literal;
use tailboard_ontology::ns::tb;
use tailboard_ontology::{Term, TypicalViolation};
use tailboard_reader::TermMention;
use tailboard_text::date::{DateReader, is_month_only};
use tailboard_text::{Folded, Voltage, fold, message, say};

use super::behaviours::behaviour_ids;
use super::field::{Field, SEVERITY};
use super::ledger::Ledger;
use super::units::some_of;
use super::{AttributeFilter, ProfileFilter};
use crate::extract::work_terms;
use crate::{Error, Reading, Result};

/// The first and the last day of 2026, 2026-04 or 2026-04-01.
pub(crate) fn days(given: &str) -> Result<(Date, Date)> {
    let is_year = given.trim().len() == 4;
    let days = match DateReader::default().read(&if is_year { format!("{}-01", given.trim()) } else { given.into() }) {
        Ok(first) if is_year => Some((first, first.last_of_year())),
        Ok(first) if is_month_only(given) => Some((first, first.last_of_month())),
        day => day.ok().map(|day| (day, day)),
    };
    days.ok_or_else(|| {
        Error::Invalid(message!(
            "“{given}”不是日期，请写成 2026-04-01、2026-04 或 2026",
            "“{given}” is not a date; write 2026-04-01, 2026-04 or 2026"
        ))
    })
}

/// The terms that an IRI, a name or a few words stand for. 带电作业 is 带电; words that are no term are refused.
fn named_terms<'a>(reading: &'a Reading, given: &str) -> Result<Vec<&'a Term>> {
    let vocabulary = &reading.ontology.vocabulary;
    if let Some(term) = vocabulary.get(given).or_else(|| vocabulary.named(given)) {
        return Ok(vec![term]);
    }
    let found = reading.reader.terms(&Folded::new(given));
    let named: usize = found.iter().map(|found| found.span.len()).sum();
    let specific = found.iter().map(|found| found.term).filter(|term| !term.general).collect_vec();
    if specific.is_empty() || named < given.chars().filter(|c| !c.is_whitespace()).count() {
        return Err(Error::NotFound(message!("术语表中没有“{given}”", "“{given}” is not a term of the vocabulary")));
    }
    Ok(specific)
}

impl Ledger {
    pub fn resolve(&self, reading: &Reading, given: &ProfileFilter) -> Result<ProfileFilter> {
        let from = given.from.as_deref().map(days).transpose()?.map(|(first, _)| first);
        let to = given.to.as_deref().map(days).transpose()?.map(|(_, last)| last);
        if let Some((from, to)) = from.zip(to).filter(|(from, to)| from > to) {
            return Err(Error::Invalid(message!(
                "截止日期 {to} 早于起始日期 {from}",
                "the period ends on {to}, before it begins on {from}"
            )));
        }
        if given.kilovolts.is_some_and(|kilovolts| !(kilovolts > 0.0 && kilovolts < 10_000.0)) {
            return Err(Error::Invalid(message!(
                "电压须是大于零的千伏数",
                "the voltage must be a positive number of kilovolts"
            )));
        }
        let mut filter = ProfileFilter {
            from: from.map(|date| date.to_string()),
            to: to.map(|date| date.to_string()),
            bureau: given.bureau.as_deref().map(|name| self.units.find("bureau", name)).transpose()?,
            unit: given.unit.as_deref().map(|name| self.units.find("unit", name)).transpose()?,
            kilovolts: given.kilovolts,
            serious: given.serious,
            rated: given.rated,
            behaviour: given
                .behaviour
                .as_ref()
                .map(|id| self.resolve_value(reading, &Field::Behaviour, id))
                .transpose()?,
            ..ProfileFilter::default()
        };
        // A ledger with one column for the unit has its contractors among the bureaus, and the other way round.
        if filter.bureau.is_none() && self.units.crews.is_empty() {
            filter.bureau = filter.unit.take();
        } else if filter.unit.is_none() && filter.bureau.as_ref().is_some_and(|name| self.units.is_contractor(name)) {
            filter.unit = filter.bureau.take();
        }
        for (name, of_work) in
            given.terms.iter().map(|name| (name, true)).chain(given.mentions.iter().map(|name| (name, false)))
        {
            for term in named_terms(reading, name)? {
                // Gear and documents describe no work, so they can only be what a violation is about.
                let alone = [TermMention { span: Default::default(), term, negation: None }];
                let is_work = of_work && work_terms(&alone).next().is_some();
                if is_work { &mut filter.terms } else { &mut filter.mentions }.push(term.iri.clone());
            }
        }
        for condition in &given.attributes {
            let field = self.field(reading, &condition.name)?;
            let value =
                condition.value.as_deref().map(|value| self.resolve_value(reading, &field, value)).transpose()?;
            match field {
                Field::Bureau if value.is_some() && filter.bureau.is_none() => filter.bureau = value,
                Field::Unit if value.is_some() && filter.unit.is_none() => filter.unit = value,
                _ => filter.attributes.push(AttributeFilter { name: field.filter_name(), value }),
            }
        }
        Ok(filter)
    }

    fn resolve_value(&self, reading: &Reading, field: &Field, given: &str) -> Result<String> {
        Ok(match field {
            Field::Bureau | Field::County => self.units.find("bureau", given)?,
            Field::Unit => self.units.find("unit", given)?,
            Field::Month => days(given)?.0.to_string()[..7].to_owned(),
            Field::Term => named_terms(reading, given)?[0].iri.clone(),
            Field::Behaviour => {
                let is_it = |typical: &&TypicalViolation| {
                    typical.iri == given
                        || typical.code.eq_ignore_ascii_case(given)
                        || typical.label.both().contains(&given)
                };
                match reading.ontology.typical_violations.iter().find(is_it) {
                    Some(typical) => typical.iri.clone(),
                    None if !reading.subjects(tb::FINDING, &Literal::from(given)).is_empty() => given.to_owned(),
                    // The words of a finding stand for its behaviour.
                    None => match &behaviour_ids(reading, given)?[..] {
                        [only] => only.clone(),
                        _ => {
                            return Err(Error::NotFound(message!(
                                "“{given}”不能对应到一种违章行为",
                                "“{given}” is not one behaviour"
                            )));
                        }
                    },
                }
            }
            Field::Operator(_) => {
                let list = reading.ontology.code_list(field.name());
                let [own, outside] = [false, true].map(|is_outside| self.crews.label(is_outside));
                let unknown = || {
                    Error::NotFound(message!(
                        "“{given}”既不是{own}，也不是{outside}",
                        "“{given}” is neither {own} nor {outside}"
                    ))
                };
                list.and_then(|list| list.read_cell(given)).ok_or_else(unknown)?.label.zh.clone()
            }
            Field::Attribute(name) => {
                let value = self.value(reading, field, given, None);
                let is_coded = reading.ontology.code_list(name).is_some_and(|list| list.read_cell(given).is_some());
                if is_coded || !reading.subjects(field.property().as_ref(), &Literal::from(value)).is_empty() {
                    return Ok(value.to_owned());
                }
                let held = reading.pairs(field.property().as_ref()).into_iter().map(|(_, value)| value).unique();
                let held = held.map(|value| reading.text(value)).sorted().collect_vec();
                let unknown = || {
                    Error::NotFound(message!(
                        "没有记录的 {name} 是“{given}”。现有的取值：{}",
                        "no record has “{given}” as its {name}; they have {}",
                        some_of(&held)
                    ))
                };
                (*held.iter().find(|held| fold(held) == fold(given)).ok_or_else(unknown)?).to_owned()
            }
        })
    }

    /// A resolved filter's conditions in words, the period apart.
    pub fn describe(&self, reading: &Reading, filter: &ProfileFilter) -> Vec<String> {
        let term = |iri: &String| Field::Term.value_label(reading, Some(iri));
        let mut words = Vec::new();
        words.extend(filter.bureau.iter().map(|bureau| {
            let counties =
                self.units.bureaus.iter().filter(|name| *name != bureau && self.units.is_within(name, bureau));
            match counties.format(reading.language.pick("、", ", ")).to_string() {
                counties if counties.is_empty() => bureau.clone(),
                counties => say!(reading.language, "{bureau}（含{counties}）", "{bureau} (with {counties})"),
            }
        }));
        words.extend(filter.unit.iter().map(|unit| say!(reading.language, "单位：{unit}", "unit: {unit}")));
        words.extend(filter.kilovolts.map(|kilovolts| Voltage::from_kilovolts(kilovolts).to_string()));
        words.extend(filter.terms.iter().map(term).map(|term| say!(reading.language, "作业：{term}", "work: {term}")));
        for condition in &filter.attributes {
            let Ok(field) = self.field(reading, &condition.name) else { continue };
            let (name, value) = (field.label(reading), field.value_label(reading, condition.value.as_deref()));
            words.push(say!(reading.language, "{name}：{value}", "{name}: {value}"));
        }
        words.extend(
            filter
                .mentions
                .iter()
                .map(term)
                .map(|term| say!(reading.language, "违章涉及：{term}", "violations about: {term}")),
        );
        if filter.serious {
            let codes = reading.ontology.code_list(SEVERITY).into_iter().flat_map(|list| &list.codes);
            let (property, language) = (Field::Attribute(SEVERITY.into()).property(), reading.language);
            let held = reading.pairs(property.as_ref()).into_iter().map(|(_, value)| value).unique().collect_vec();
            let held = held.iter().map(|&value| fold(reading.text(value))).collect_vec();
            let codes = codes.filter(|code| code.serious && code.spellings.iter().any(|it| held.contains(it)));
            let codes = codes.map(|code| code.label.get(language)).join(language.pick("、", ", "));
            words.push(say!(reading.language, "严重违章：{codes}", "serious: {codes}"));
        }
        if filter.rated {
            words.push(say!(reading.language, "只含计入违章率的", "only those that the rate counts"));
        }
        words.extend(filter.behaviour.iter().map(|id| {
            let label = Field::Behaviour.value_label(reading, Some(id));
            say!(reading.language, "违章行为：{label}", "behaviour: {label}")
        }));
        words
    }
}
