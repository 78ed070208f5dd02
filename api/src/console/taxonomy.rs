//! The cause taxonomy, the typical violations, the rules and the vocabulary, to browse.

use std::collections::HashMap;

use actix_web::web;
use askama::Template;
use serde::Deserialize;
use tailboard_ontology::{Cause, Label};
use tailboard_safety::Reading;
use tailboard_safety::analyse::unquoted;
use tailboard_safety::explore::{Disuse, GraphNode};
use tailboard_safety::grade::rules_sheet;
use tailboard_safety::ontology::{ConceptKind, concept_sheet};
use tailboard_safety::records::RecordKind;
use tailboard_text::{Language, fold};

use super::ui::{Reply, Ui, link, page, workbook};
use crate::Caller;

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Part {
    #[default]
    Causes,
    Violations,
    Rules,
    Terms,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Selection {
    part: Part,
    q: String,
}

/// One line of a list or of the tree.
#[derive(Default)]
struct Entry {
    iri: String,
    /// What it is listed under.
    group: String,
    code: String,
    label: String,
    note: String,
    /// Cues, wordings or synonyms.
    spellings: String,
    /// Its label, note and spellings in both languages, which a search reads too.
    in_both_languages: Vec<String>,
    /// Below its group.
    depth: usize,
    is_heading: bool,
    /// How many accidents have it, and their page.
    accidents: Option<(usize, String)>,
    example: bool,
    disuse: Option<Disuse>,
}

fn in_both_languages<const N: usize>(labels: [&Label; N], spellings: &[String]) -> Vec<String> {
    labels.iter().flat_map(|label| label.both()).map(String::from).chain(spellings.iter().cloned()).collect()
}

#[derive(Template)]
#[template(path = "console/taxonomy.html")]
struct TaxonomyPage {
    ui: Ui,
    selection: Selection,
    groups: Vec<Vec<Entry>>,
}

impl TaxonomyPage {
    /// Each part's value in the address, its name, and whether it is the one shown.
    fn tabs(&self) -> [(&'static str, &'static str, bool); 4] {
        let tabs = [
            (Part::Causes, "causes", self.ui.t("事故致因", "Accident causes")),
            (Part::Violations, "violations", self.ui.t("典型违章", "Typical violations")),
            (Part::Rules, "rules", self.ui.t("定级规则", "Grading rules")),
            (Part::Terms, "terms", self.ui.t("术语", "Terms")),
        ];
        tabs.map(|(part, value, name)| (value, name, part == self.selection.part))
    }
}

fn causes(reading: &Reading) -> Vec<Entry> {
    let (taxonomy, language) = (&reading.ontology.taxonomy, reading.language);
    let counts = unquoted(reading, &reading.records(RecordKind::Accident));
    let counts: HashMap<_, _> =
        counts.causes.iter().chain(&counts.ancestors).map(|it| (&it.cause.id, it.accidents)).collect();
    let mut paths: Vec<Vec<&Cause>> = taxonomy.causes().iter().map(|cause| taxonomy.path(&cause.iri)).collect();
    paths.sort_by_cached_key(|path| path.iter().map(|cause| &cause.code).collect::<Vec<_>>());
    let entry = |path: Vec<&Cause>| {
        let (root, cause) = (path.first()?, path.last()?);
        Some(Entry {
            iri: cause.iri.clone(),
            group: format!("{} {}", root.code, root.label.get(language)),
            code: cause.code.clone(),
            label: cause.label.get(language).to_owned(),
            note: cause.definition.get(language).to_owned(),
            spellings: cause
                .cues
                .iter()
                .filter(|cue| Language::of([cue.as_str()]) == language)
                .cloned()
                .collect::<Vec<_>>()
                .join(" · "),
            depth: path.len() - 1,
            is_heading: taxonomy.children(Some(&cause.iri)).next().is_some(),
            accidents: counts.get(&cause.iri).map(|&count| (count, link("/accidents", [("cause", &cause.code)]))),
            in_both_languages: in_both_languages([&cause.label, &cause.definition], &cause.cues),
            ..Entry::default()
        })
    };
    paths.into_iter().filter_map(entry).collect()
}

fn entries(reading: &Reading, part: Part) -> Vec<Entry> {
    let (ontology, language) = (&reading.ontology, reading.language);
    let name = |iri: &str| reading.node(iri).map(|node| GraphNode::of(reading, node).label).unwrap_or_default();
    let mut ranked: Vec<(usize, Entry)> = match part {
        Part::Causes => return causes(reading),
        Part::Violations => Vec::from_iter(ontology.typical_violations.iter().map(|typical| {
            let (iri, code, label) =
                (typical.iri.clone(), typical.code.clone(), typical.label.get(language).to_owned());
            let group = typical.problem_type.as_deref().map_or_else(|| language.pick("其他", "Other").to_owned(), name);
            let (note, spellings) = (typical.control.get(language).to_owned(), typical.wordings.join(" · "));
            let in_both_languages = in_both_languages([&typical.label, &typical.control], &[]);
            (0, Entry { iri, group, code, label, note, spellings, in_both_languages, ..Entry::default() })
        })),
        Part::Rules => Vec::from_iter(ontology.rules.iter().filter_map(|rule| {
            let (scale, level) = ontology.level(&rule.level)?;
            let (iri, code, label) = (rule.iri.clone(), rule.code.clone(), rule.label.get(language).to_owned());
            let group = format!("{} · {}", level.name, scale.label.get(language));
            let note = rule.origin.clone().unwrap_or_default();
            let (in_both_languages, example) = (in_both_languages([&rule.label], &[]), rule.example);
            Some((level.rank, Entry { iri, group, code, label, note, in_both_languages, example, ..Entry::default() }))
        })),
        Part::Terms => Vec::from_iter(ontology.vocabulary.terms().iter().map(|term| {
            let (iri, label) = (term.iri.clone(), term.label.get(language).to_owned());
            (
                0,
                Entry {
                    iri,
                    group: name(&term.kind_iri),
                    label,
                    spellings: term.synonyms.join(" · "),
                    in_both_languages: in_both_languages([&term.label], &[]),
                    ..Entry::default()
                },
            )
        })),
    };
    ranked.sort_by_cached_key(|(rank, entry)| (*rank, entry.group.clone()));
    ranked.into_iter().map(|(_, entry)| entry).collect()
}

fn groups(reading: &Reading, part: Part, words: &str) -> Vec<Vec<Entry>> {
    let mut groups: Vec<Vec<Entry>> = Vec::new();
    let wanted = |entry: &Entry| {
        let shown = [&entry.code, &entry.label, &entry.note, &entry.spellings];
        shown.into_iter().chain(&entry.in_both_languages).any(|text| fold(text).contains(words))
    };
    for mut entry in entries(reading, part).into_iter().filter(wanted) {
        entry.disuse = reading.node(&entry.iri).and_then(|node| Disuse::of(reading, node));
        match groups.last_mut().filter(|group| group[0].group == entry.group) {
            Some(group) => group.push(entry),
            None => groups.push(vec![entry]),
        }
    }
    groups
}

pub(super) async fn show(caller: Caller, web::Query(selection): web::Query<Selection>) -> Reply {
    let (part, words) = (selection.part, fold(selection.q.trim()));
    let groups = caller.read(move |reading| Ok(groups(reading, part, &words))).await?;
    page(&TaxonomyPage { ui: Ui::new(&caller, "/taxonomy"), selection, groups })
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Editable {
    Rules,
    Taxonomy,
    Terms,
}

#[derive(Deserialize)]
pub(super) struct Export {
    sheet: Editable,
}

/// What is in force, as a sheet that the import page reads back.
pub(super) async fn export(caller: Caller, web::Query(Export { sheet }): web::Query<Export>) -> Reply {
    let read = caller.read(move |reading| match sheet {
        Editable::Rules => Ok(("rules.xlsx", rules_sheet(reading)?)),
        Editable::Taxonomy => Ok(("taxonomy.xlsx", concept_sheet(reading, ConceptKind::Taxonomy))),
        Editable::Terms => Ok(("terms.xlsx", concept_sheet(reading, ConceptKind::Terms))),
    });
    let (name, sheet) = read.await?;
    workbook(name, &[sheet])
}
