use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, NamedNode, Term, Triple};
use tailboard_text::{Language, Voltage, VoltageRange, fold};

use crate::ns::{skos, tb};
use crate::resource::Resource;
use crate::{Error, Label};

/// One row of a grading table. Each list means "any of these, or anything narrower"; an empty one matches anything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GradingRule {
    pub iri: String,
    pub code: String,
    /// The rule as its table words it.
    pub label: Label,
    /// Shipped as an example, and so no regulation.
    pub example: bool,
    pub origin: Option<String>,
    /// The number that a spreadsheet program shows beside its row. None for a rule of the ontology's files.
    pub row: Option<usize>,
    /// The cells of the heading columns, outermost first.
    pub headings: Vec<String>,
    /// The cells that remark on the row, as written.
    pub notes: Vec<String>,
    /// The cells that grading does not read, such as risks and control measures, each after its header.
    pub other_cells: Vec<(String, String)>,
    /// The IRI of the rule whose note gives this part of its work another level.
    pub refines: Option<String>,
    pub level: String,
    /// The bands that a voltage column gives. Empty if the table has none.
    pub voltages: Vec<VoltageRange>,
    pub equipment: Vec<String>,
    pub acts: Vec<String>,
    pub modes: Vec<String>,
    pub positions: Vec<String>,
    pub exceptions: Vec<String>,
    /// Words that a task must hold, for equipment or an act that the vocabulary lacks.
    pub wording: Vec<String>,
    /// Further conditions, such as 超过5米 or 主变. A task that does not speak of one could still meet it.
    pub qualifiers: Vec<String>,
    /// Exceptions that are no terms, such as a voltage.
    pub unless: Vec<String>,
}

impl GradingRule {
    pub(crate) fn read(resource: Resource<'_>) -> Result<Self, Error> {
        let bound = |property| Ok::<_, Error>(resource.number(property)?.map(Voltage::from_kilovolts));
        let voltage = VoltageRange { min: bound(tb::MIN_VOLTAGE)?, max: bound(tb::MAX_VOLTAGE)? };
        let mut voltages = Vec::from_iter(Some(voltage).filter(|band| *band != VoltageRange::default()));
        for text in resource.texts(tb::VOLTAGE_BAND) {
            let problem = || resource.invalid(format!("has the tb:voltageBand {text:?}; write one as 35~110 or 220~"));
            voltages.push(read_band(&text).ok_or_else(problem)?);
        }
        voltages.sort_by_key(|band| (band.min, band.max));
        let under_header = |text: &String| text.split_once('\n').map(|(header, cell)| (header.into(), cell.into()));
        Ok(Self {
            iri: resource.iri(),
            code: resource.code()?,
            label: resource.label()?,
            example: resource.flag(tb::EXAMPLE),
            origin: resource.text(tb::ORIGIN),
            level: resource.required_link(tb::LEVEL)?,
            row: resource.number(tb::SHEET_ROW)?,
            headings: resource.text(tb::HEADINGS).unwrap_or_default().lines().map(str::to_owned).collect(),
            notes: resource.texts(tb::REMARK),
            other_cells: resource.texts(tb::OTHER_CELL).iter().filter_map(under_header).collect(),
            refines: resource.link(tb::REFINES),
            voltages,
            equipment: resource.iris(tb::EQUIPMENT),
            acts: resource.iris(tb::ACT),
            modes: resource.iris(tb::MODE),
            positions: resource.iris(tb::POSITION),
            exceptions: resource.iris(tb::EXCEPT),
            wording: resource.texts(tb::WORDING),
            qualifiers: resource.texts(tb::QUALIFIER),
            unless: resource.texts(tb::UNLESS),
        })
    }

    /// The work that it is for, as a key: two rules with one key and two levels contradict each other.
    pub fn work(&self, language: Language) -> String {
        let mut bands: Vec<_> = self.voltages.iter().map(band_text).collect();
        bands.sort();
        bands.dedup();
        let lists = [&self.headings, &self.notes, &bands, &self.modes, &self.positions];
        let parts = lists.map(|list| fold(&list.join("\n")));
        format!("{}\t{}", fold(self.label.get(language)), parts.join("\t"))
    }

    /// A fingerprint of the rule's wording, conditions and level.
    pub fn version(&self) -> String {
        let stated = Self { origin: None, row: None, other_cells: Vec::new(), ..self.clone() }.triples();
        let mut lines: Vec<String> =
            stated.iter().map(|triple| format!("{} {}", triple.predicate, triple.object)).collect();
        lines.sort_unstable();
        blake3::hash(lines.join("\n").as_bytes()).to_hex()[..8].to_owned()
    }

    /// The triples that read back as this rule.
    pub fn triples(&self) -> Vec<Triple> {
        let node = |iri: &String| Term::from(NamedNode::new_unchecked(iri));
        let text = |text: &String| Term::from(Literal::from(text.as_str()));
        let mut stated = vec![
            (rdf::TYPE, tb::GRADING_RULE.into()),
            (skos::NOTATION, text(&self.code)),
            (tb::LEVEL, node(&self.level)),
        ];
        for (wording, tag) in self.label.both().into_iter().zip(["zh", "en"]) {
            stated.push((skos::PREF_LABEL, Literal::new_language_tagged_literal_unchecked(wording, tag).into()));
        }
        stated.extend(self.example.then(|| (tb::EXAMPLE, Literal::from(true).into())));
        stated.extend(self.origin.iter().map(|origin| (tb::ORIGIN, text(origin))));
        if let [VoltageRange { min, max }] = self.voltages[..] {
            let kilovolts = |bound: Voltage| Literal::new_typed_literal(bound.kilovolts().to_string(), xsd::DECIMAL);
            stated.extend(min.map(|bound| (tb::MIN_VOLTAGE, kilovolts(bound).into())));
            stated.extend(max.map(|bound| (tb::MAX_VOLTAGE, kilovolts(bound).into())));
        } else {
            stated.extend(self.voltages.iter().map(|band| (tb::VOLTAGE_BAND, text(&band_text(band)))));
        }
        stated.extend(self.row.map(|row| (tb::SHEET_ROW, Literal::from(row as u64).into())));
        stated.extend((!self.headings.is_empty()).then(|| (tb::HEADINGS, text(&self.headings.join("\n")))));
        stated.extend(self.notes.iter().map(|note| (tb::REMARK, text(note))));
        stated
            .extend(self.other_cells.iter().map(|(header, cell)| (tb::OTHER_CELL, text(&format!("{header}\n{cell}")))));
        stated.extend(self.refines.iter().map(|iri| (tb::REFINES, node(iri))));
        let terms = [&self.equipment, &self.acts, &self.modes, &self.positions, &self.exceptions];
        for (property, iris) in [tb::EQUIPMENT, tb::ACT, tb::MODE, tb::POSITION, tb::EXCEPT].into_iter().zip(terms) {
            stated.extend(iris.iter().map(|iri| (property, node(iri))));
        }
        for (property, words) in
            [(tb::WORDING, &self.wording), (tb::QUALIFIER, &self.qualifiers), (tb::UNLESS, &self.unless)]
        {
            stated.extend(words.iter().map(|words| (property, text(words))));
        }
        let subject = NamedNode::new_unchecked(&self.iri);
        stated.into_iter().map(|(property, value)| Triple::new(subject.clone(), property, value)).collect()
    }
}

/// A band in kilovolts, with nothing in place of an open bound: 35~110, 220~.
fn band_text(band: &VoltageRange) -> String {
    [band.min, band.max].map(|bound| bound.map(|bound| bound.kilovolts().to_string()).unwrap_or_default()).join("~")
}

fn read_band(text: &str) -> Option<VoltageRange> {
    let bound = |text: &str| match text.trim() {
        "" => Some(None),
        number => number.parse().ok().map(|kilovolts| Some(Voltage::from_kilovolts(kilovolts))),
    };
    let (min, max) = text.split_once('~')?;
    Some(VoltageRange { min: bound(min)?, max: bound(max)? })
}

/// A note under a grading table, such as 夜间作业提高一级.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableNote {
    pub iri: String,
    pub wording: String,
    /// The IRI of the scale that its table is on.
    pub scale: String,
    pub origin: Option<String>,
}

impl TableNote {
    pub(crate) fn read(resource: Resource<'_>) -> Result<Self, Error> {
        Ok(Self {
            iri: resource.iri(),
            wording: resource.label()?.zh,
            scale: resource.required_link(tb::SCALE)?,
            origin: resource.text(tb::ORIGIN),
        })
    }

    /// The triples that read back as this note.
    pub fn triples(&self) -> Vec<Triple> {
        let subject = NamedNode::new_unchecked(&self.iri);
        let mut triples = vec![
            Triple::new(subject.clone(), rdf::TYPE, tb::TABLE_NOTE),
            Triple::new(subject.clone(), skos::PREF_LABEL, Literal::from(self.wording.as_str())),
            Triple::new(subject.clone(), tb::SCALE, NamedNode::new_unchecked(&self.scale)),
        ];
        triples.extend(self.origin.as_deref().map(|origin| Triple::new(subject, tb::ORIGIN, Literal::from(origin))));
        triples
    }
}
