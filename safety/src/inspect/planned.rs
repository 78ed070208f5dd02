//! A planned job's features, in the terms of the ledger.

use tailboard_import::is_placeholder;
use tailboard_ontology::Kind;
use tailboard_text::{Folded, Voltage, fold};

use super::past::{Feature, Past, kinds_of_work};
use crate::Reading;
use crate::extract::work_voltage;
use crate::plans::PlanRow;
use crate::profile::{Field, Ledger, OPERATING_UNIT};

/// One row of a plan, under its sheet's headers.
pub(super) struct PlannedJob<'a> {
    pub reading: &'a Reading,
    pub ledger: &'a Ledger,
    pub row: &'a PlanRow,
    pub headers: &'a [String],
}

impl PlannedJob<'_> {
    /// Its value of each factor that the plan or its text tells, and its kinds of work.
    pub fn features(&self, past: &Past) -> Vec<Feature> {
        let mut features = kinds_of_work(self.reading, &self.row.text);
        for field in &past.factors {
            let Some(stated) = self.stated(field, &features) else { continue };
            let value = Some(stated).filter(|stated| !is_placeholder(stated));
            let feature = Feature { field: field.clone(), value };
            // A plan's 二级 says nothing of a ledger's 高 or 低, and neither does a gap where the ledger has none.
            let is_open_ended = feature.value.is_some() && self.reading.ontology.code_list(field.name()).is_none();
            if is_open_ended || past.position(&feature).is_some() {
                features.push(feature);
            }
        }
        features
    }

    fn stated(&self, field: &Field, kinds: &[Feature]) -> Option<String> {
        let (reading, row) = (self.reading, self.row);
        let as_in_ledger = |stated: &str| self.ledger.value(reading, field, stated, None).to_owned();
        match field.name() {
            _ if *field == Field::Bureau => row.bureau.as_deref().map(as_in_ledger),
            _ if *field == Field::Unit => row.unit.as_deref().map(as_in_ledger),
            OPERATING_UNIT => self.operator(field),
            "voltage" => {
                let listed = row.voltage.as_deref().and_then(Voltage::from_cell);
                listed.or_else(|| work_voltage(&Folded::new(&row.text))).map(|it| as_in_ledger(&it.to_string()))
            }
            "working_mode" => {
                let mut terms = kinds.iter().filter_map(|kind| reading.ontology.vocabulary.get(kind.value.as_ref()?));
                let named = terms.find(|term| term.kind == Kind::Mode).map(|mode| mode.label.zh.as_str());
                row.request.listed_mode.as_deref().or(named).map(as_in_ledger)
            }
            _ => self.cell(field).map(as_in_ledger),
        }
    }

    /// Whether the crew is an outside one: by a column that says so, or else by its unit.
    fn operator(&self, field: &Field) -> Option<String> {
        let (crews, cell) = (&self.ledger.crews, self.cell(field).filter(|cell| !is_placeholder(cell)));
        let by_unit = || self.row.unit.as_deref().map(|unit| crews.is_outside_unit(&self.ledger.units, unit));
        Some(crews.label(cell.map(|cell| crews.says_outside(cell)).or_else(by_unit)?).to_owned())
    }

    /// The cell under the factor's own name, or under any name that a ledger or a question may have for it.
    fn cell(&self, field: &Field) -> Option<&str> {
        let (ontology, name) = (&self.reading.ontology, field.name());
        let cues = ["coded-column", "ask-column"].into_iter().flat_map(|role| ontology.phrasebook.cues(role));
        let cues = cues.filter(|cue| cue.means.as_deref() == Some(name));
        let names = field.labels(ontology).into_iter().chain(cues.flat_map(|cue| &cue.words).map(String::as_str));
        let at = names.map(fold).find_map(|name| self.headers.iter().position(|header| fold(header) == name))?;
        self.row.cells.get(at).map(|cell| cell.trim())
    }
}
