//! Joining the rules of the first release, which cut each row into several, into one rule for each row.

use itertools::Itertools;
use oxrdf::{Graph, NamedNodeRef, TermRef};
use tailboard_ontology::ns::tb;
use tailboard_ontology::{GradingRule, Kind, Label};
use tailboard_text::{Folded, Language, fold, voltages};

use super::further_rules::reworded;
use super::rule_rows::as_exclusion;
use super::voltage_cell::voltages_of_cell;
use crate::imports::RULES;
use crate::{Actor, Reading, Result, Workspace, graphs};

/// Rewrites each imported table in place, so that its import can still be undone.
pub(crate) fn join_rule_fragments(workspace: &Workspace, actor: &Actor) -> Result<()> {
    workspace.commit(actor, "store the grading tables' rows whole", |edit| {
        let reading = edit.before;
        for entry in reading.imports()?.iter().filter(|entry| entry.what == RULES) {
            let name = graphs::knowledge(entry.id);
            let table = CutTable { reading, stored: reading.graph(name.as_ref()).collect() };
            for fragments in table.rows() {
                for fragment in &fragments {
                    for triple in table.stored.triples_for_subject(NamedNodeRef::new_unchecked(&fragment.iri)) {
                        edit.remove(triple.in_graph(&name));
                    }
                }
                edit.insert_all(&table.joined(&fragments)?.iter().flat_map(GradingRule::triples).collect_vec(), &name);
            }
        }
        Ok(())
    })
}

/// The triples of one import.
struct CutTable<'a> {
    reading: &'a Reading,
    stored: Graph,
}

impl<'a> CutTable<'a> {
    /// The fragments of each row, in the order in which they were cut. They share its origin and its wording.
    fn rows(&self) -> Vec<Vec<&'a GradingRule>> {
        let is_fragment = |rule: &&GradingRule| rule.row.is_none() && !self.values(rule, tb::LEVEL).is_empty();
        let fragments = self.reading.ontology.rules.iter().filter(is_fragment);
        let in_order = fragments.sorted_by_key(|rule| (rule.code.len(), &rule.code));
        in_order.into_group_map_by(|rule| (rule.origin.clone(), rule.label.zh.clone())).into_values().collect()
    }

    /// The IRIs or texts that a fragment has for a property.
    fn values(&self, fragment: &GradingRule, property: NamedNodeRef<'_>) -> Vec<String> {
        let values = self.stored.objects_for_subject_predicate(NamedNodeRef::new_unchecked(&fragment.iri), property);
        let text = |value| match value {
            TermRef::NamedNode(node) => Some(node.as_str().to_owned()),
            TermRef::Literal(literal) => Some(literal.value().to_owned()),
            TermRef::BlankNode(_) => None,
        };
        values.filter_map(text).sorted().collect()
    }

    /// The row's rule, and one for each part to which a note gave another level.
    fn joined(&self, fragments: &[&GradingRule]) -> Result<Vec<GradingRule>> {
        let first = fragments[0];
        let (main, noted): (Vec<&GradingRule>, Vec<_>) = fragments.iter().partition(|part| part.level == first.level);
        let code = first.code.rsplit_once('.').filter(|_| fragments.len() > 1).map_or(&*first.code, |(code, _)| code);
        let row = first.origin.as_deref().and_then(|origin| origin.rsplit(' ').next()?.parse().ok());
        let mut rule = GradingRule {
            iri: first.iri.clone(),
            code: code.to_owned(),
            label: first.label.clone(),
            example: first.example,
            origin: first.origin.clone(),
            row: Some(row.unwrap_or_default()),
            notes: self.notes(&main),
            level: first.level.clone(),
            modes: main.iter().map(|part| &part.modes).all_equal_value().cloned().unwrap_or_default(),
            ..GradingRule::default()
        };
        self.take_voltages(&mut rule, &main)?;
        let noted = noted.into_iter().map(|part| self.noted_part(&rule, &main, part));
        let noted = noted.unique_by(|part| (part.work(Language::Chinese), part.level.clone())).collect_vec();
        Ok([rule].into_iter().chain(noted).collect())
    }

    /// The wording began with the voltage cell, which is read again: 高于110kV was stored as exactly 110 kV.
    fn take_voltages(&self, rule: &mut GradingRule, main: &[&GradingRule]) -> Result<()> {
        let states_none = |text: &str| voltages(&Folded::new(text)).is_empty();
        let wording = rule.label.zh.clone();
        if let Some((cell, work)) = wording.split_once(' ').filter(|(_, work)| states_none(work))
            && !self.names_work(cell)
            && let Some(bands) = voltages_of_cell(self.reading, cell)?
        {
            (rule.label, rule.voltages) = (Label::same(work), bands);
        } else if states_none(&wording) && main.iter().all(|part| !part.voltages.is_empty()) {
            rule.voltages = main.iter().flat_map(|part| &part.voltages).copied().unique().collect();
        }
        Ok(())
    }

    fn names_work(&self, words: &str) -> bool {
        let terms = self.reading.ontology.vocabulary.find(&Folded::new(words));
        terms.iter().any(|(_, term)| matches!(term.kind, Kind::Equipment | Kind::Act))
    }

    /// The exceptions and conditions that came from other cells than the wording, as notes.
    fn notes(&self, main: &[&GradingRule]) -> Vec<String> {
        let (vocabulary, wording) = (&self.reading.ontology.vocabulary, Folded::new(&main[0].label.zh));
        let all = |property| main.iter().flat_map(|part| self.values(part, property)).collect_vec();
        let worded = vocabulary.find_overlapping(&wording);
        let excepted = all(tb::EXCEPT).into_iter().filter_map(|iri| vocabulary.get(&iri));
        let excepted = excepted.filter(|term| worded.iter().all(|(_, found)| found.iri != term.iri));
        let is_unworded = |words: &String| !wording.as_str().contains(&fold(words));
        let exceptions =
            excepted.map(|term| term.label.zh.clone()).chain(all(tb::UNLESS).into_iter().filter(is_unworded));
        let conditions = [tb::QUALIFIER, tb::WORDING].into_iter().flat_map(all).filter(is_unworded);
        exceptions.map(|words| as_exclusion(self.reading, &words)).chain(conditions).sorted().dedup().collect()
    }

    fn noted_part(&self, rule: &GradingRule, main: &[&GradingRule], part: &GradingRule) -> GradingRule {
        let equipment = self.values(part, tb::EQUIPMENT);
        let is_narrower = main.iter().all(|whole| self.values(whole, tb::EQUIPMENT) != equipment);
        let narrower =
            equipment.first().filter(|_| is_narrower).and_then(|iri| self.reading.ontology.vocabulary.get(iri));
        let wording =
            narrower.map_or(rule.label.zh.clone(), |term| reworded(self.reading, &rule.label.zh, &term.label.zh));
        let has_own_voltage = main.iter().all(|whole| whole.voltages != part.voltages);
        GradingRule {
            iri: part.iri.clone(),
            code: part.code.clone(),
            label: Label::same(&wording),
            level: part.level.clone(),
            voltages: if has_own_voltage { &part.voltages } else { &rule.voltages }.clone(),
            modes: part.modes.clone(),
            ..rule.clone()
        }
    }
}
