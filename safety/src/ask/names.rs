//! The names that a whole workspace knows: levels, units, stations and causes, whether or not a record has them.

use std::sync::Arc;

use itertools::Itertools;
use tailboard_ontology::ns::tb;
use tailboard_text::{Dictionary, Folded, Span, Voltage, fold, is_han, voltages};

use super::periods::Period;
use super::words::Words;
use crate::{Error, Reading, Result, profile};

/// A value that could fill a parameter.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Slot {
    /// None for a range, which only a job's text can hold.
    Kilovolts(Option<f64>),
    Period(Period),
    Unit(String),
    Station(String),
    /// The ranks of the levels named: 一、二级 names two.
    Levels(Vec<usize>),
    /// Its IRI.
    Cause(String),
}

impl Slot {
    /// What a question's file calls it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Kilovolts(_) => "$kilovolts",
            Self::Period(_) => "$period",
            Self::Unit(_) => "$unit",
            Self::Station(_) => "$station",
            Self::Levels(_) => "$level",
            Self::Cause(_) => "$cause",
        }
    }
}

struct OfRecords(Dictionary<Slot>);
/// Apart from the other names, since a cue may hold words that a question without a cause reads one by one.
struct OfCauses(Dictionary<Slot>);

pub(super) struct Names {
    of_records: Arc<OfRecords>,
    of_causes: Arc<OfCauses>,
    /// It has the spoken names of causes.
    pub words: Arc<Words>,
}

impl Names {
    pub fn of(reading: &Reading) -> Result<Self> {
        let of_records = reading.index(|reading| {
            dictionary([levels(reading)?, units(reading)?, stations(reading)].concat()).map(OfRecords)
        })?;
        let of_causes = reading.cached_for_ontology("", || dictionary(causes(reading)).map(OfCauses))?;
        Ok(Self { of_records, of_causes, words: Words::load(reading)? })
    }

    /// Every name and voltage that a text may hold. They overlap.
    pub fn find(&self, text: &Folded, with_causes: bool) -> Vec<(Span, Slot)> {
        let kilovolts = voltages(text).into_iter();
        let mut found =
            kilovolts.map(|it| (it.span, Slot::Kilovolts(it.range.exact().map(Voltage::kilovolts)))).collect_vec();
        found.extend(self.of_records.0.find_overlapping(text).into_iter().map(|hit| (hit.span, hit.value.clone())));
        if with_causes {
            found.extend(self.of_causes.0.find_overlapping(text).into_iter().map(|hit| (hit.span, hit.value.clone())));
            let spoken = self.words.causes.find_overlapping(text).into_iter();
            found.extend(spoken.filter_map(|hit| Some((hit.span, self.of_causes.0.get(hit.value)?.clone()))));
        }
        found
    }
}

fn dictionary(entries: Vec<(String, Slot)>) -> Result<Dictionary<Slot>> {
    Dictionary::new(entries).map_err(|error| Error::Invalid(error.to_string()))
}

/// The labels come first, as one cause's cue may be another's label.
fn causes(reading: &Reading) -> Vec<(String, Slot)> {
    let causes = reading.ontology.taxonomy.causes().iter().filter(|cause| cause.replaced_by.is_none());
    let labels = causes.clone().flat_map(|cause| cause.label.both().map(|label| (label, cause)));
    let cues = causes.flat_map(|cause| cause.cues.iter().map(move |cue| (cue.as_str(), cause)));
    labels.chain(cues).map(|(name, cause)| (name.to_owned(), Slot::Cause(cause.iri.clone()))).collect()
}

fn levels(reading: &Reading) -> Result<Vec<(String, Slot)>> {
    let (mut names, mut earlier, mut first) = (Vec::new(), Vec::new(), None);
    let scale = reading.scale()?;
    for (rank, level) in scale.iter().flat_map(|scale| &scale.levels).enumerate() {
        let name = &level.name;
        let made = [format!("{name}级"), format!("level {name}"), format!("grade {name}"), format!("levels {name}")];
        let known = level.label.both().into_iter().chain(level.synonyms.iter().map(String::as_str));
        // A bare I or V is too much like a word, or a bus's number.
        let spellings =
            known.chain([name.as_str()]).filter(|spelling| spelling.len() > 1).map(str::to_owned).chain(made);
        names.extend(spellings.map(|spelling| (spelling, Slot::Levels(vec![rank]))));
        earlier.push(level.label.zh.trim_end_matches('级'));
        let (first, numeral) = (*first.get_or_insert(name), earlier[rank]);
        let listed = ["", "、"].map(|between| earlier.join(between) + "级");
        let chinese = ["至", "到", "-", "~", "级至", "级到"]
            .into_iter()
            .flat_map(|to| [format!("{}{to}{numeral}级", earlier[0]), format!("{first}{to}{name}级")]);
        let english = ["level", "levels"].into_iter().cartesian_product([" to ", " through ", "-"]);
        let english = english.map(|(level, to)| format!("{level} {first}{to}{name}"));
        let together = listed.into_iter().chain(chinese).chain(english).filter(|_| rank > 0);
        names.extend(together.map(|spelling| (spelling, Slot::Levels((0..=rank).collect()))));
        names.push((format!("level {first} or {name}"), Slot::Levels(vec![0, rank])));
    }
    Ok(names)
}

/// What may follow a name, and nothing at all.
fn endings<'r>(reading: &'r Reading, role: &'r str) -> impl Iterator<Item = &'r str> {
    [""].into_iter().chain(reading.ontology.phrasebook.words(role))
}

/// Each unit's names, and each start of one that only that unit has: 青岚, with or without 局 or 公司.
fn units(reading: &Reading) -> Result<Vec<(String, Slot)>> {
    let whole = profile::unit_names(reading)?;
    let starts = whole.iter().flat_map(|unit| {
        let ends = unit.spelling.char_indices().skip(2).filter(|(_, c)| is_han(*c));
        ends.map(|(end, _)| (&unit.spelling[..end], &unit.name))
    });
    let starts = starts.into_group_map().into_iter().filter(|(_, units)| units.iter().all_equal()).sorted();
    let short = starts.flat_map(|(start, units)| {
        let unit = units[0];
        endings(reading, "ask-unit-ending").map(move |ending| (format!("{start}{ending}"), unit))
    });
    let names = whole.iter().map(|unit| (unit.spelling.clone(), &unit.name)).chain(short);
    Ok(names.map(|(spelling, name)| (spelling, Slot::Unit(name.clone()))).collect())
}

/// Each station of the records, with and without its voltage.
fn stations(reading: &Reading) -> Vec<(String, Slot)> {
    let names = reading.pairs(tb::STATION).into_iter().map(|(_, name)| name).unique().map(|name| reading.text(name));
    let spellings = |name: &str| {
        let folded = fold(name);
        let bare = folded.split_once("kv").map_or(folded.as_str(), |(_, bare)| bare);
        let spellings = endings(reading, "ask-station-ending").cartesian_product([folded.as_str(), bare]);
        spellings.map(|(ending, start)| (format!("{start}{ending}"), Slot::Station(name.to_owned()))).collect_vec()
    };
    names.flat_map(spellings).filter(|(spelling, _)| spelling.chars().count() > 2).collect()
}
