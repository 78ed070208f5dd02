mod examples;
mod properties;
mod rows;

use std::sync::{Arc, LazyLock};

use tailboard_ontology::{GradingRule, Label, Ontology, starter_graph};
use tailboard_reader::Reader;

use super::{GradingTable, Row, Ruling};

static ONTOLOGY: LazyLock<Arc<Ontology>> = LazyLock::new(|| Arc::new(Ontology::from_graph(&starter_graph()).unwrap()));
static READER: LazyLock<Arc<Reader>> = LazyLock::new(|| Arc::new(Reader::new(Arc::clone(&ONTOLOGY)).unwrap()));

fn examples() -> &'static GradingTable {
    static EXAMPLES: LazyLock<GradingTable> = LazyLock::new(|| of_rules(&ONTOLOGY.rules, &[]));
    &EXAMPLES
}

fn of_rules(rules: &[GradingRule], approved: &[(String, String)]) -> GradingTable {
    let on_scale = rules.iter().map(|rule| (rule, ONTOLOGY.level(&rule.level).unwrap().1));
    GradingTable::new(&READER, &on_scale.collect::<Vec<_>>(), ONTOLOGY.scales[0].levels.len(), approved)
}

fn rule(wording: &str, rank: usize) -> GradingRule {
    let (label, level) =
        (Label { zh: wording.into(), en: wording.into() }, ONTOLOGY.scales[0].levels[rank].iri.clone());
    GradingRule { iri: wording.into(), label, level, ..GradingRule::default() }
}

/// A table of these wordings, each with its position on the scale.
fn table(rows: &[(impl AsRef<str>, usize)]) -> GradingTable {
    of_rules(&rows.iter().map(|(wording, rank)| rule(wording.as_ref(), *rank)).collect::<Vec<_>>(), &[])
}

/// The floor, with a question mark if some task is not covered.
fn floor(table: &GradingTable, text: &str) -> String {
    let rulings = table.rule_on_job(text, &mut READER.tasks(text));
    let level = rulings.iter().filter_map(Ruling::rank).min().map_or("", |rank| &ONTOLOGY.scales[0].levels[rank].name);
    format!("{level}{}", if rulings.iter().all(|ruling| ruling.covered || ruling.is_aside) { "" } else { "?" })
}

#[track_caller]
fn assert_floors(table: &GradingTable, cases: &[(&str, &str)]) {
    let found = cases.iter().map(|&(text, wanted)| (text, wanted, floor(table, text)));
    let wrong: Vec<_> = found.filter(|(_, wanted, found)| wanted != found).collect();
    assert!(wrong.is_empty(), "text, wanted and found: {wrong:?}");
}
