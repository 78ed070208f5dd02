//! What the vocabulary alone finds in a text.

use tailboard_ontology::{Kind, Ontology, Term};
use tailboard_reader::TermMention;
use tailboard_text::{Folded, Voltage, voltages};

use super::Mention;
use crate::devices::names_station;
use crate::records::{RecordKind, Review};

/// The producer of mentions that are a label of the vocabulary.
pub const DICTIONARY: &str = "dictionary";

/// Those terms that have a type in this kind of record, as its mentions.
pub(super) fn mentions(ontology: &Ontology, kind: RecordKind, terms: &[TermMention<'_>]) -> Vec<Mention> {
    let mention = |found: &TermMention<'_>| {
        Some(Mention {
            span: found.span,
            entity_type: ontology.entity_type(found.term, kind.class().as_str())?.name.clone(),
            term: Some(found.term.iri.clone()),
            negation: found.negation,
            device: None,
            producer: DICTIONARY.to_owned(),
            score: 1.0,
            review: Review::Unreviewed,
        })
    };
    terms.iter().filter_map(mention).collect()
}

/// Those terms that describe work: what is done, on what, with what, where and in which mode. 未停电 is not 停电.
pub fn work_terms<'a>(terms: &[TermMention<'a>]) -> impl Iterator<Item = &'a Term> {
    let describes_work = |found: &&TermMention<'_>| match found.term.kind {
        Kind::Equipment | Kind::Tool | Kind::Place => true,
        Kind::Act | Kind::Mode => found.negation.is_none(),
        _ => false,
    };
    terms.iter().filter(describes_work).map(|found| found.term)
}

/// The voltage of the work that a text describes: the first that it states, a station's only if there is no other.
pub fn work_voltage(text: &Folded) -> Option<Voltage> {
    let stated = voltages(text).into_iter().filter(|found| found.range.exact().is_some());
    stated.min_by_key(|found| names_station(text, found))?.range.exact()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_station_does_not_lend_its_voltage_to_the_work() {
        let kilovolts = |text| work_voltage(&Folded::new(text)).map(Voltage::kilovolts);
        assert_eq!(kilovolts("220kV东郊变电站10kV开关柜检修"), Some(10.0));
        assert_eq!(kilovolts("220kV东郊变电站消缺"), Some(220.0));
        assert_eq!(kilovolts("35kV站用变检修，10kV侧接地"), Some(35.0));
        assert_eq!(kilovolts("保护消缺"), None);
    }
}
