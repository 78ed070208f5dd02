//! What records can be grouped and chosen by.

use oxrdf::NamedNode;
use tailboard_ontology::Ontology;
use tailboard_ontology::ns::{field, mint, tb};
use tailboard_text::{fold, message, say};

use super::OPERATING_UNIT;
use super::ledger::Ledger;
use super::units::some_of;
use crate::{Error, Reading, Result};

pub(super) const SEVERITY: &str = "severity";
pub(super) const CODE: &str = "code";

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(crate) enum Field {
    /// The bureau with its counties.
    Bureau,
    /// Each bureau by itself.
    County,
    Unit,
    Month,
    /// A term that the description names.
    Term,
    /// A typical violation; as a condition, any behaviour.
    Behaviour,
    Attribute(String),
    /// Own or outside crew, in a ledger without that field. It is inferred from this property: a kept column such as
    /// 是否外包, or the crew's unit.
    Operator(NamedNode),
}

impl Field {
    const BUILT_IN: [Self; 6] = [Self::Bureau, Self::County, Self::Unit, Self::Month, Self::Term, Self::Behaviour];

    pub fn name(&self) -> &str {
        match self {
            Self::Bureau => "bureau",
            Self::County => "county",
            Self::Unit => "unit",
            Self::Month => "month",
            Self::Term => "term",
            Self::Behaviour => "behaviour",
            Self::Attribute(name) => name,
            Self::Operator(_) => OPERATING_UNIT,
        }
    }

    /// What a filter calls it. A column that is itself called `month` is told apart by a prefix.
    pub fn filter_name(&self) -> String {
        let clashes = matches!(self, Self::Attribute(name) if Self::BUILT_IN.iter().any(|own| own.name() == name));
        format!("{}{}", if clashes { "field:" } else { "" }, self.name())
    }

    pub fn property(&self) -> NamedNode {
        match self {
            Self::Bureau | Self::County => tb::BUREAU.into(),
            Self::Unit => tb::UNIT.into(),
            Self::Month => tb::DATE.into(),
            Self::Term => tb::MENTIONS.into(),
            Self::Behaviour => tb::TYPICAL.into(),
            Self::Attribute(name) => mint(field::BASE, name),
            Self::Operator(property) => property.clone(),
        }
    }

    /// Whether it describes what an inspection found, and not the work inspected.
    pub fn is_finding(&self, ontology: &Ontology) -> bool {
        match self {
            Self::Term | Self::Behaviour => true,
            Self::Attribute(name) => name == CODE || ontology.code_list(name).is_some_and(|list| !list.is_factor),
            _ => false,
        }
    }

    /// The Chinese and the English name.
    pub fn labels<'a>(&'a self, ontology: &'a Ontology) -> [&'a str; 2] {
        match self {
            Self::Bureau => ["供电局", "bureau"],
            Self::County => ["供电局（本级）", "bureau by itself"],
            Self::Unit => ["单位", "unit"],
            Self::Month => ["月份", "month"],
            Self::Term => ["术语", "term"],
            Self::Behaviour => ["违章行为", "behaviour"],
            Self::Attribute(name) if name == CODE => ["违章代码", "violation code"],
            Self::Attribute(_) | Self::Operator(_) => {
                ontology.code_list(self.name()).map_or([self.name(); 2], |list| list.label.both())
            }
        }
    }

    pub fn label(&self, reading: &Reading) -> String {
        let [chinese, english] = self.labels(&reading.ontology);
        reading.language.pick(chinese, english).to_owned()
    }

    pub fn value_label(&self, reading: &Reading, value: Option<&str>) -> String {
        let Some(value) = value else { return say!(reading.language, "（未填）", "(none)") };
        let (ontology, language) = (&reading.ontology, reading.language);
        let known = match self {
            Self::Term => ontology.vocabulary.get(value).map(|term| &term.label),
            Self::Behaviour => ontology.typical_violation(value).map(|typical| &typical.label),
            Self::Attribute(name) if name == CODE => {
                let typical =
                    ontology.typical_violations.iter().find(|typical| typical.code.eq_ignore_ascii_case(value));
                return typical.map_or(value.into(), |typical| format!("{value} {}", typical.label.get(language)));
            }
            Self::Attribute(_) | Self::Operator(_) => {
                ontology.code_list(self.name()).and_then(|list| list.read_cell(value)).map(|code| &code.label)
            }
            _ => None,
        };
        known.map_or(value, |label| label.get(language)).to_owned()
    }
}

impl Ledger {
    /// The field that a user names, by its name or its label.
    pub fn field(&self, reading: &Reading, given: &str) -> Result<Field> {
        let coded = reading.ontology.code_lists.iter().map(|list| Field::Attribute(list.field.clone()));
        let all = Field::BUILT_IN.into_iter().chain(self.attributes.iter().cloned()).chain(coded);
        let is_spelt = |field: &Field| {
            field.labels(&reading.ontology).into_iter().chain([field.name()]).any(|name| fold(name) == fold(given))
        };
        let found = all.clone().find(|field| field.filter_name() == given).or_else(|| all.clone().find(is_spelt));
        found.ok_or_else(|| {
            let known = some_of(Field::BUILT_IN[..4].iter().chain(&self.attributes).map(Field::filter_name));
            Error::NotFound(message!(
                "记录中没有字段“{given}”，现有的字段：{known}。导入时可在“另作统计因素的列”中添加",
                "the records have no field “{given}”; they have {known}. `--factor COLUMN` adds one at import"
            ))
        })
    }

    /// The value of a field that a stored text counts towards. Bureaus are grouped below `under`.
    pub fn value<'a>(&'a self, reading: &'a Reading, field: &Field, stored: &'a str, under: Option<&str>) -> &'a str {
        match field {
            Field::Bureau => self.units.group(self.units.name(stored), under),
            Field::County | Field::Unit => self.units.name(stored),
            Field::Month => stored.get(..7).unwrap_or(stored),
            Field::Term => reading.ontology.vocabulary.get(stored).map_or(stored, |term| &term.iri),
            Field::Behaviour => stored,
            Field::Operator(property) if *property == tb::UNIT => {
                self.crews.label(self.crews.is_outside_unit(&self.units, stored))
            }
            Field::Operator(_) => self.crews.label(self.crews.says_outside(stored)),
            // A synonym that the code list gained after the import still counts towards its code.
            Field::Attribute(name) => reading
                .ontology
                .code_list(name)
                .and_then(|list| list.read_cell(stored))
                .map_or(stored, |code| &code.label.zh),
        }
    }
}
