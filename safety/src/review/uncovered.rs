//! Behaviours that no typical violation covers, grouped with their like and offered as new typical violations.

use std::cmp::Reverse;

use async_graphql::{InputObject, SimpleObject};
use itertools::Itertools;
use oxrdf::vocab::rdf;
use oxrdf::{Literal, NamedNode, Triple};
use serde::{Deserialize, Serialize};
use tailboard_kg::TermId;
use tailboard_ontology::ns::{mint, skos, tb, tv};
use tailboard_text::{Language, fold, message};

use crate::analyse::{named, require_leaf};
use crate::batch::Batch;
use crate::extract::{TypicalMatcher, require_text};
use crate::imports::ImportEntry;
use crate::matcher::Matcher;
use crate::profile::BehaviourCount;
use crate::records::Quote;
use crate::reextract::rematch;
use crate::{Actor, Error, Reading, Result, Role, Workspace};

const ADOPTED: &str = "typical violation";
/// Only so many of the commonest wordings are grouped, since comparing them takes quadratic time.
const MAX_WORDINGS: usize = 5000;
/// Wordings that are more similar than this are alike.
const ALIKE: f32 = 0.55;

/// A behaviour that recurs in the records and is no typical violation.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct UncoveredBehaviour {
    /// Its commonest wording, which is what adopting it takes.
    pub name: String,
    /// Every wording in preferred terms, commonest first.
    pub wordings: Vec<String>,
    pub records: usize,
    pub examples: Vec<Quote>,
}

/// An uncovered behaviour to make a typical violation of.
#[derive(Clone, Debug, InputObject)]
pub struct NewTypical {
    /// One of the behaviour's wordings.
    pub behaviour: String,
    /// Without it, the behaviour's commonest wording.
    pub name: Option<String>,
    /// The control measure that briefings give for it.
    pub control: String,
    /// By IRI, code or name.
    #[graphql(default)]
    pub causes: Vec<String>,
}

/// A new typical violation, as stored.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize, SimpleObject)]
pub struct Adopted {
    /// What `undo` takes.
    pub id: u64,
    pub code: String,
    /// The records that are now cases of it.
    pub records: usize,
}

struct Group {
    wordings: Vec<String>,
    records: Vec<TermId>,
}

/// The `limit` commonest uncovered behaviours that at least two records show.
pub fn uncovered(reading: &Reading, limit: usize) -> Result<Vec<UncoveredBehaviour>> {
    let groups = reading.index(groups)?;
    let offer = |Group { wordings, records }: &Group| {
        let name = wordings[0].clone();
        let showing_it = reading.subjects(tb::FINDING, &Literal::new_simple_literal(&name));
        let examples = BehaviourCount { id: &name, typical: None, records: showing_it }.describe(reading)?.examples;
        Ok(UncoveredBehaviour { name, wordings: wordings.clone(), records: records.len(), examples })
    };
    groups.iter().filter(|group| group.records.len() > 1).take(limit).map(offer).collect()
}

/// Each wording, commonest first, gathers the free ones that are like it. What was left out never joins what was done.
fn groups(reading: &Reading) -> Result<Vec<Group>> {
    let pairs = reading.pairs(tb::FINDING).into_iter().map(|(record, wording)| (reading.text(wording), record));
    let mut found = pairs.into_group_map().into_iter().collect_vec();
    found.sort_by_key(|(wording, records)| (Reverse(records.len()), *wording));
    found.truncate(MAX_WORDINGS);
    let typical = TypicalMatcher::of(reading)?;
    let (phrases, omits): (Vec<_>, Vec<_>) = found.iter().map(|(wording, _)| typical.phrase(wording)).unzip();
    let (matcher, mut is_free, mut groups) = (Matcher::new(&phrases), vec![true; found.len()], Vec::new());
    for (first, phrase) in phrases.iter().enumerate() {
        if !is_free[first] {
            continue;
        }
        let alike = matcher.fits_above(phrase, ALIKE).into_iter().map(|fit| fit.wording).chain([first]);
        let members = alike.filter(|&at| is_free[at] && omits[at] == omits[first]).sorted().dedup().collect_vec();
        members.iter().for_each(|&at| is_free[at] = false);
        groups.push(Group {
            wordings: members.iter().map(|&at| found[at].0.to_owned()).collect(),
            records: members.iter().flat_map(|&at| &found[at].1).copied().unique().collect(),
        });
    }
    groups.sort_by_key(|group| Reverse(group.records.len()));
    Ok(groups)
}

/// Makes an uncovered behaviour a typical violation with all its wordings, and matches its records again.
pub fn adopt(workspace: &Workspace, actor: &Actor, new: &NewTypical) -> Result<Adopted> {
    actor.require(Role::Editor)?;
    require_text("control measure", &new.control)?;
    let reading = workspace.read(actor)?;
    let (groups, behaviour) = (reading.index(groups)?, &new.behaviour);
    let group = groups.iter().find(|group| group.wordings.iter().any(|wording| fold(wording) == fold(behaviour)));
    let group = group.ok_or_else(|| {
        Error::NotFound(message!("未归类的行为中没有“{behaviour}”", "no uncovered behaviour is worded {behaviour}"))
    })?;
    let name = new.name.as_ref().unwrap_or(&group.wordings[0]).trim();
    require_text("name", name)?;

    let all = &reading.ontology.typical_violations;
    let mut codes = (1..=all.len() + 1).map(|number| format!("N{number:03}"));
    let code = codes.find(|code| all.iter().all(|typical| typical.code != *code)).expect("more codes than are taken");
    let iri = mint(tv::BASE, &format!("{code}-{}", group.wordings[0]));
    let words = |text: &str| Literal::new_language_tagged_literal_unchecked(text, Language::of([text]).tag());
    let mut knowledge = vec![
        Triple::new(iri.clone(), rdf::TYPE, tb::TYPICAL_VIOLATION),
        Triple::new(iri.clone(), skos::NOTATION, Literal::new_simple_literal(&code)),
        Triple::new(iri.clone(), skos::PREF_LABEL, words(name)),
        Triple::new(iri.clone(), tb::CONTROL, words(new.control.trim())),
    ];
    let others = group.wordings.iter().filter(|wording| *wording != name);
    knowledge.extend(others.map(|wording| Triple::new(iri.clone(), skos::ALT_LABEL, words(wording))));
    for cause in &new.causes {
        let cause = &named(&reading, cause)?.iri;
        require_leaf(&reading, cause)?;
        knowledge.push(Triple::new(iri.clone(), tb::CAUSE, NamedNode::new_unchecked(cause)));
    }
    let batch = Batch { what: ADOPTED.into(), source: format!("{code} {name}"), knowledge, ..Batch::default() };
    let id = batch.store(workspace, actor)?.id;

    let after = workspace.read(actor)?;
    rematch(&after, group.records.iter().filter_map(|&record| after.node(reading.text(record))))?;
    Ok(Adopted { id, code, records: workspace.read(actor)?.subjects(tb::TYPICAL, &iri).len() })
}

/// Gives the records of an adopted typical violation their own behaviours back, once it is undone.
pub(crate) fn after_undo(workspace: &Workspace, actor: &Actor, entry: &ImportEntry) -> Result<()> {
    if entry.what != ADOPTED {
        return Ok(());
    }
    let reading = workspace.read(actor)?;
    let mut cases = reading.pairs(tb::TYPICAL);
    cases.retain(|&(_, typical)| reading.ontology.typical_violation(reading.text(typical)).is_none());
    rematch(&reading, cases.into_iter().map(|(record, _)| record))
}
