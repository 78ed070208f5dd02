//! The secondary-operation graph, built from tickets, rules, procedures and links, and a job's nodes in it.

use itertools::Itertools;
use oxrdf::vocab::rdf;
use tailboard_inference::grades::{Node, NodeKind, OperationGraph, Relation};
use tailboard_kg::TermId;
use tailboard_ontology::ns::tb;
use tailboard_ontology::{GradingRule, Kind, Term, Vocabulary};
use tailboard_reader::{Reader, Task, Word};
use tailboard_text::{Progress, fold};

use super::compare::voltage;
use crate::records::{RecordKind, Row};
use crate::{Reading, Result, extract};

pub(super) fn term_node(term: &Term) -> Node {
    let kind = match term.kind {
        Kind::Act => NodeKind::Act,
        Kind::Mode => NodeKind::Mode,
        Kind::Place => NodeKind::Position,
        _ => NodeKind::Equipment,
    };
    Node::new(kind, &term.iri)
}

/// A task's positions, equipment and acts.
fn parts(task: &Task<'_>) -> [Vec<Node>; 3] {
    let nodes = |words: &[Word<'_>]| words.iter().map(|word| term_node(word.term)).collect_vec();
    let voltage = voltage(task).map(|voltage| Node::new(NodeKind::Voltage, voltage.to_string()));
    let positions = voltage.into_iter().chain(nodes(&task.modes)).chain(nodes(&task.places)).collect();
    let (mut equipment, mut acts) = (nodes(&task.equipment), nodes(&task.acts));
    // Unknown words beside a known act are taken for its object, and the other way round.
    if let ([words], true) = (&task.unread[..], equipment.is_empty() != acts.is_empty()) {
        if equipment.is_empty() { &mut equipment } else { &mut acts }.push(Node::new(NodeKind::Words, words));
    }
    [positions, equipment, acts]
}

/// The nodes that a job's tasks link to.
pub(super) fn nodes(tasks: &[Task<'_>]) -> Vec<Node> {
    tasks.iter().flat_map(parts).flatten().unique_by(|node| node.name.clone()).collect()
}

pub(super) struct GraphBuilder<'a> {
    reader: &'a Reader,
    vocabulary: &'a Vocabulary,
    graph: OperationGraph,
}

impl<'a> GraphBuilder<'a> {
    pub fn new(reader: &'a Reader) -> Self {
        Self { reader, vocabulary: &reader.ontology().vocabulary, graph: OperationGraph::default() }
    }

    fn connect_all(&mut self, from: &[Node], relation: Relation, to: &[Node]) {
        from.iter().cartesian_product(to).for_each(|(from, to)| self.graph.connect(from, relation, to));
    }

    fn add_work(&mut self, [positions, equipment, acts]: &[Vec<Node>; 3]) {
        for node in positions.iter().chain(equipment).chain(acts) {
            self.graph.add(node);
        }
        self.connect_all(positions, Relation::Condition, if equipment.is_empty() { acts } else { equipment });
        self.connect_all(equipment, Relation::Behavior, acts);
    }

    pub fn add_tasks(&mut self, tasks: &[Task<'_>]) {
        for task in tasks {
            self.add_work(&parts(task));
            for (whole, part) in task.context.iter().chain(&task.equipment).tuple_windows() {
                self.graph.connect(&term_node(whole.term), Relation::Link, &term_node(part.term));
            }
        }
    }

    /// The links between devices that a ticket or a procedure states.
    pub fn add_links(&mut self, text: &str) {
        for link in self.reader.links(text) {
            self.graph.connect(&term_node(link.from_term), Relation::Link, &term_node(link.to_term));
        }
    }

    /// A rule's work, without its level.
    pub fn add_rule(&mut self, rule: &GradingRule) {
        if rule.equipment.is_empty() && rule.acts.is_empty() {
            return self.add_tasks(&self.reader.tasks(&rule.label.zh));
        }
        let nodes =
            |iris: &[String]| iris.iter().filter_map(|iri| self.vocabulary.get(iri)).map(term_node).collect_vec();
        self.add_work(&[
            [nodes(&rule.modes), nodes(&rule.positions)].concat(),
            nodes(&rule.equipment),
            nodes(&rule.acts),
        ]);
    }

    /// A relation that an extractor found, each end a term's IRI or else its words. `return` leads to a risk, and stays out.
    fn add_relation(&mut self, name: &str, ends: [(Option<&str>, &str); 2]) {
        let node = |(term, words): (Option<&str>, &str)| {
            term.and_then(|iri| self.vocabulary.get(iri))
                .map_or_else(|| Node::new(NodeKind::Words, fold(words)), term_node)
        };
        let [from, to] = ends.map(node);
        match name {
            "condition" => self.graph.connect(&from, Relation::Condition, &to),
            "behavior" => self.graph.connect(&from, Relation::Behavior, &to),
            _ => {}
        }
    }

    /// The relations that the extractors found in a stored job.
    pub fn add_extracted(&mut self, reading: &Reading, record: TermId) {
        let end = |mention| (reading.value(mention, tb::TERM), reading.value(mention, tb::QUOTE).unwrap_or_default());
        for head in reading.objects(record, tb::MENTION) {
            for (name, property) in [("condition", tb::CONDITION), ("behavior", tb::BEHAVIOR)] {
                reading
                    .objects(head, property)
                    .into_iter()
                    .for_each(|tail| self.add_relation(name, [end(head), end(tail)]));
            }
        }
    }

    /// The grading table, the procedures and the links between devices. With `models` the extractors read them too.
    pub fn add_knowledge(&mut self, reading: &Reading, models: bool, progress: &dyn Progress) -> Result<()> {
        let rules = reading.rules_in_force()?;
        rules.iter().for_each(|(rule, _)| self.add_rule(rule));
        let procedures =
            reading.subjects(rdf::TYPE, tb::PROCEDURE).into_iter().cartesian_product([tb::WORK, tb::QUOTE]);
        let procedures =
            procedures.filter_map(|(node, property)| reading.value(node, property)).sorted().dedup().collect_vec();
        for text in &procedures {
            self.add_tasks(&self.reader.tasks(text));
            self.add_links(text);
        }
        if models {
            let own_rules =
                rules.iter().filter(|(rule, _)| !rule.example).map(|(rule, _)| rule.label.zh.as_str()).unique();
            let row = |text: &str| Row { kind: RecordKind::Job, text: text.to_owned(), ..Row::default() };
            let rows = own_rules.chain(procedures).map(row).collect_vec();
            for (row, found) in rows.iter().zip(extract::findings(reading, &rows.iter().collect_vec(), true, progress)?)
            {
                let term = |span| found.mentions.iter().find(|mention| mention.span == span)?.term.as_deref();
                for relation in &found.relations {
                    self.add_relation(
                        &relation.name,
                        [relation.head, relation.tail].map(|span| (term(span), span.slice(&row.text))),
                    );
                }
            }
        }
        let term = |link, end| self.vocabulary.get(reading.value(*reading.objects(link, end).first()?, tb::TERM)?);
        let links = reading
            .subjects(rdf::TYPE, tb::DEVICE_LINK)
            .into_iter()
            .filter_map(|link| term(link, tb::FROM_DEVICE).zip(term(link, tb::TO_DEVICE)));
        for (from, to) in links.sorted_by_key(|(from, to)| (&from.iri, &to.iri)) {
            self.graph.connect(&term_node(from), Relation::Link, &term_node(to));
        }
        Ok(())
    }

    /// The graph, with each term joined to its broader ones and to their other kinds, which new jobs may name.
    pub fn finish(mut self) -> OperationGraph {
        let met =
            self.graph.nodes().flat_map(|node| self.vocabulary.ancestors(&node.name)).map(|term| term.iri.as_str());
        let met: rustc_hash::FxHashSet<&str> = met.collect();
        for term in self.vocabulary.terms() {
            for broader in
                term.broader.iter().filter(|iri| met.contains(iri.as_str())).filter_map(|iri| self.vocabulary.get(iri))
            {
                self.graph.connect(&term_node(term), Relation::Broader, &term_node(broader));
            }
        }
        self.graph
    }
}
