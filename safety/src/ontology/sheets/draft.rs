//! The ontology as a spreadsheet's rows would leave it.

use std::collections::BTreeMap;

use itertools::Itertools;
use oxrdf::vocab::rdf;
use oxrdf::{Graph, Literal, NamedNode, NamedNodeRef, NamedOrBlankNodeRef, Term, TermRef, TripleRef};
use rustc_hash::{FxHashMap, FxHashSet};
use tailboard_import::{Masked, Rejection, yes_or_no};
use tailboard_ingest::{Row, Table};
use tailboard_ontology::abbreviated;
use tailboard_ontology::ns::{PREFIXES, hfacs, mint, owl, skos, tb, term};
use tailboard_text::{fold, is_han, message};

use super::ConceptKind;
use super::columns::{self, Column, Holds, LEVELS, is_current, literals};
use crate::records::digest;

pub(super) struct Draft {
    pub graph: Graph,
    kind: ConceptKind,
    replace: bool,
    /// Current concepts by folded code and label. The rows' own come last, and so win.
    names: FxHashMap<String, Vec<NamedNode>>,
    listed: FxHashSet<NamedNode>,
}

/// A row, and the concept that it is about.
struct Entry<'a> {
    table: &'a Masked<Table>,
    row: &'a Row,
    node: NamedNode,
    /// A row that gives an id says all there is in its columns. Any other only adds.
    is_whole: bool,
}

impl Draft {
    /// Applies every row that can be. Rejecting one may orphan others, so the rest are tried afresh until none fails.
    pub fn new(
        graph: &Graph,
        kind: ConceptKind,
        stated: &Graph,
        tables: &[Masked<Table>],
        replace: bool,
    ) -> (Self, Vec<Rejection>) {
        let mut rejected = BTreeMap::new();
        loop {
            let mut draft = Self::start(graph, kind, replace);
            draft.take_over(stated);
            let rows = tables.iter().flat_map(|table| table.rows.iter().map(move |row| (table, row)));
            let rows = rows.filter(|(table, row)| !rejected.contains_key(&(table.place(), row.number)));
            let (entries, mut failed): (Vec<_>, Vec<_>) = rows
                .map(|(table, row)| draft.identify(table, row).map_err(|reason| (table, row, reason)))
                .partition_result();
            // Links are followed once every row has its concept, so a parent may stand below its child.
            let columns = columns::of(kind);
            failed.extend(
                entries.iter().filter_map(|entry| Some((entry.table, entry.row, draft.fill(entry, &columns).err()?))),
            );
            if failed.is_empty() {
                failed.extend(
                    entries
                        .iter()
                        .filter_map(|entry| Some((entry.table, entry.row, draft.finish(entry, graph).err()?))),
                );
            }
            if failed.is_empty() {
                draft.retire_unlisted();
                return (draft, rejected.into_values().collect());
            }
            for (table, row, reason) in failed {
                rejected.insert((table.place(), row.number), Rejection::new(table, row.number, &row.cells, reason));
            }
        }
    }

    fn start(graph: &Graph, kind: ConceptKind, replace: bool) -> Self {
        let mut draft =
            Self { graph: graph.clone(), kind, replace, names: FxHashMap::default(), listed: FxHashSet::default() };
        for node in instances(graph, kind.class()).into_iter().filter(|node| is_current(graph, node.as_ref())) {
            for property in [skos::NOTATION, skos::PREF_LABEL, skos::ALT_LABEL] {
                literals(graph, node.as_ref(), property).iter().for_each(|name| draft.name(name.value(), &node));
            }
        }
        draft
    }

    /// Adds what Turtle states. A resource that it gives a class is described afresh, and a SKOS concept is of this kind.
    fn take_over(&mut self, stated: &Graph) {
        for class in stated.triples_for_predicate(rdf::TYPE) {
            for old in self.graph.triples_for_subject(class.subject).map(TripleRef::into_owned).collect_vec() {
                self.graph.remove(&old);
            }
        }
        self.graph.extend(stated.iter().map(upwards));
        for node in [self.kind.class(), skos::CONCEPT].into_iter().flat_map(|class| instances(stated, class)) {
            self.add(&node, rdf::TYPE, self.kind.class());
            if let Some(kind) = self.inherited_kind(&node).filter(|_| self.kind == ConceptKind::Terms) {
                self.add(&node, tb::KIND, kind);
            }
            self.listed.insert(node);
        }
    }

    /// A term's own kind, or else that of the nearest broader term which has one.
    fn inherited_kind(&self, node: &NamedNode) -> Option<Term> {
        let upwards = std::iter::successors(Some(node.clone()), |node| {
            Term::from(self.graph.object_for_subject_predicate(node, skos::BROADER)?).try_into().ok()
        });
        upwards.take(64).find_map(|node| self.graph.object_for_subject_predicate(&node, tb::KIND).map(Term::from))
    }

    pub fn listed(&self) -> impl Iterator<Item = &NamedNode> {
        self.listed.iter()
    }

    pub fn changed_since(&self, before: &Graph) -> Vec<NamedNode> {
        let said = |graph: &Graph, node: &NamedNode| {
            graph.triples_for_subject(node).map(|triple| triple.into_owned()).collect::<FxHashSet<_>>()
        };
        named(self.graph.iter().map(|triple| triple.subject).unique())
            .into_iter()
            .filter(|node| said(before, node) != said(&self.graph, node))
            .collect()
    }

    fn name(&mut self, name: &str, node: &NamedNode) {
        let nodes = self.names.entry(fold(name)).or_default();
        if !name.is_empty() && !nodes.contains(node) {
            nodes.push(node.clone());
        }
    }

    fn named(&self, name: &str) -> &[NamedNode] {
        self.names.get(&fold(name)).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, node: &NamedNode, property: NamedNodeRef<'_>, value: impl Into<Term>) {
        self.graph.insert(TripleRef::new(node, property, &value.into()));
    }

    fn has(&self, node: &NamedNode, property: NamedNodeRef<'_>) -> bool {
        self.graph.object_for_subject_predicate(node, property).is_some()
    }

    fn is_labelled(&self, node: &NamedNode, label: &str) -> bool {
        literals(&self.graph, node.as_ref(), skos::PREF_LABEL).iter().any(|own| fold(own.value()) == fold(label))
    }

    /// The existing concept that an id names.
    fn with_id(&self, id: &str) -> Option<NamedNode> {
        let prefixed = id
            .split_once(':')
            .and_then(|(prefix, local)| Some((PREFIXES.iter().find(|(name, _)| *name == prefix)?.1, local)));
        let node = NamedNode::new(
            prefixed.map_or_else(|| id.trim_matches(['<', '>']).to_owned(), |(base, local)| format!("{base}{local}")),
        )
        .ok()?;
        self.graph.contains(TripleRef::new(&node, rdf::TYPE, self.kind.class())).then_some(node)
    }

    /// A new concept. Its IRI is one that nothing has had, so that no old record changes its meaning.
    fn create(&mut self, word: &str, label: &str) -> NamedNode {
        let base = if self.kind == ConceptKind::Terms { term::BASE } else { hfacs::BASE };
        let mut candidates = std::iter::once(word.to_owned())
            .chain((2..).map(|number| format!("{word}-{number}")))
            .map(|word| mint(base, &word));
        let node = candidates.find(|node| !self.has(node, rdf::TYPE)).expect("the candidates never end");
        self.add(&node, rdf::TYPE, self.kind.class());
        self.add(&node, skos::PREF_LABEL, tagged(label));
        node
    }

    fn identify<'a>(&mut self, table: &'a Masked<Table>, row: &'a Row) -> Result<Entry<'a>, String> {
        let [id, code, own_name] = ["id", "code", "name"].map(|field| table.get(row, field));
        let mut path = LEVELS
            .iter()
            .map(|level| table.get(row, level))
            .chain([own_name])
            .filter(|name| !name.is_empty())
            .dedup()
            .collect_vec();
        let name = path.pop().ok_or_else(|| message!("名称为空", "it has no name"))?;
        let parent = path.into_iter().fold(None, |parent, name| Some(self.cause_under(parent, name, "")));
        let known = self.with_id(id);
        let node = match (&known, self.kind) {
            (Some(node), _) => node.clone(),
            (None, _) if id.contains(':') => {
                return Err(message!(
                    "没有 {id}，新增的行请把 id 留空",
                    "there is no {id}; leave the id empty for a new row"
                ));
            }
            (None, ConceptKind::Terms) => self.named(name).first().cloned().unwrap_or_else(|| self.create(name, name)),
            (None, ConceptKind::Taxonomy) => {
                let holders = self.named(code).iter().filter(|node| !self.is_labelled(node, name));
                if let Some(holder) = holders.into_iter().find(|node| !self.replace || self.listed.contains(*node)) {
                    let id = abbreviated(holder);
                    return Err(message!(
                        "代码 {code} 属于 {id}。请另选代码；要改它的名称，请填上它的 id；或者勾选“替换”",
                        "the code {code} is that of {id}; choose another, give that id to rename it, or use --replace"
                    ));
                }
                self.cause_under(
                    parent.or_else(|| self.resolve(table.get(row, "parent")).ok().filter(|_| code.is_empty())),
                    name,
                    code,
                )
            }
        };
        if known.as_ref().is_none_or(|node| is_current(&self.graph, node.as_ref())) {
            [code, name].iter().for_each(|name| self.name(name, &node));
        }
        self.listed.insert(node.clone());
        Ok(Entry { table, row, node, is_whole: known.is_some() })
    }

    /// The cause with this label and code, or without a code with this label and parent; a new one if there is none.
    fn cause_under(&mut self, parent: Option<NamedNode>, name: &str, code: &str) -> NamedNode {
        let is_it = |node: &&NamedNode| match code {
            "" => self.graph.object_for_subject_predicate(*node, skos::BROADER) == parent.as_ref().map(Into::into),
            code => self.named(code).contains(node),
        };
        let node = self.named(name).iter().find(is_it).cloned().unwrap_or_else(|| {
            let made = format!("T{}", &digest(&format!("{parent:?}{name}"))[..6]);
            let code = if code.is_empty() { &made } else { code };
            let node = self.create(code, name);
            self.add(&node, skos::NOTATION, Literal::from(code));
            parent.into_iter().for_each(|parent| self.add(&node, skos::BROADER, parent));
            self.name(name, &node);
            node
        });
        self.listed.insert(node.clone());
        node
    }

    /// The concept that a cell names. The sheet's own rows come before what the workspace has.
    fn resolve(&self, name: &str) -> Result<NamedNode, String> {
        let (own, others): (Vec<_>, Vec<_>) = self.named(name).iter().partition(|node| self.listed.contains(*node));
        match if own.is_empty() { &others[..] } else { &own[..] } {
            [only] => Ok((*only).clone()),
            [] => self.with_id(name).ok_or_else(|| {
                message!(
                    "本体和可导入的行里都没有“{name}”",
                    "“{name}” is neither in the ontology nor in a row that loads"
                )
            }),
            _ => Err(message!("有多个“{name}”，请改填代码或 id", "“{name}” names several; give the code or the id")),
        }
    }

    fn term_kind(&self, name: &str) -> Result<NamedNode, String> {
        let kinds = instances(&self.graph, tb::TERM_KIND);
        let is_it = |kind: &&NamedNode| {
            self.is_labelled(kind, name)
                || fold(&abbreviated(*kind)).trim_start_matches("tb:") == fold(name).trim_start_matches("tb:")
        };
        kinds.iter().find(is_it).cloned().ok_or_else(|| {
            let labels = kinds
                .iter()
                .filter_map(|kind| Some(literals(&self.graph, kind.as_ref(), skos::PREF_LABEL).first()?.value()));
            message!(
                "“{name}”不是术语的类别，可用的类别：{}",
                "“{name}” is not a kind of term; the kinds are {}",
                labels.format(", ")
            )
        })
    }

    fn fill(&mut self, entry: &Entry<'_>, columns: &[Column]) -> Result<(), String> {
        let node = &entry.node;
        for column in columns.iter().filter(|column| entry.table.fields.contains_key(column.field)) {
            let cell = entry.table.get(entry.row, column.field);
            let held = column.values(&self.graph, node.as_ref()).into_iter().map(Term::from).collect_vec();
            // A row that finds its term by a synonym does not rename it.
            if !entry.is_whole && (cell.is_empty() || column.field == "name") {
                continue;
            }
            let kept = |text: &str| {
                held.iter()
                    .filter(|value| matches!(value, Term::Literal(own) if own.value() == text))
                    .cloned()
                    .collect_vec()
            };
            let is_list = matches!(column.holds, Holds::Phrases | Holds::Concepts);
            let mut values = Vec::new();
            for line in if is_list { cell.lines().collect() } else { vec![cell] } {
                let is_one =
                    !is_list || !kept(line).is_empty() || column.holds == Holds::Concepts && self.resolve(line).is_ok();
                for text in
                    line.split(|c| !is_one && "、,，;；|".contains(c)).map(str::trim).filter(|text| !text.is_empty())
                {
                    values.extend(match column.holds {
                        _ if !kept(text).is_empty() => kept(text),
                        Holds::Wording | Holds::Phrases => vec![tagged(text).into()],
                        Holds::English => vec![Literal::new_language_tagged_literal_unchecked(text, "en").into()],
                        Holds::Plain => vec![Literal::from(text).into()],
                        Holds::Flag => Vec::from_iter(
                            yes_or_no(text)
                                .ok_or(message!("“{text}”不是“是”或“否”", "“{text}” is neither yes nor no"))?
                                .then(|| Literal::from(true).into()),
                        ),
                        Holds::Concepts => vec![self.resolve(text)?.into()],
                        Holds::Kind => vec![self.term_kind(text)?.into()],
                    });
                }
            }
            let only_adds =
                !entry.is_whole && is_list && (column.holds == Holds::Phrases || self.kind == ConceptKind::Terms);
            for value in held.iter().filter(|_| !only_adds) {
                self.graph.remove(TripleRef::new(node, column.property, value));
            }
            values.into_iter().for_each(|value| self.add(node, column.property, value));
        }
        Ok(())
    }

    /// Supplies what a new row left out, and refuses a spelling that is another term's.
    fn finish(&mut self, entry: &Entry<'_>, before: &Graph) -> Result<(), String> {
        let node = &entry.node;
        if before.triples_for_subject(node).next().is_none() && !self.has(node, tb::ORIGIN) {
            let file =
                std::path::Path::new(&entry.table.file).file_name().unwrap_or_default().to_string_lossy().into_owned();
            self.add(node, tb::ORIGIN, Literal::from(file));
        }
        if self.kind == ConceptKind::Taxonomy || !is_current(&self.graph, node.as_ref()) {
            return Ok(());
        }
        let kind = self.inherited_kind(node);
        self.add(
            node,
            tb::KIND,
            kind.ok_or_else(|| {
                message!(
                    "新术语需要类别（如“设备”），或者一个上位术语",
                    "a new term needs a kind, such as 设备, or a broader term to take it from"
                )
            })?,
        );
        let spellings = |node: &NamedNode| {
            let texts = [skos::PREF_LABEL, skos::ALT_LABEL]
                .into_iter()
                .flat_map(|property| literals(&self.graph, node.as_ref(), property));
            texts.map(|text| fold(text.value())).collect_vec()
        };
        let own = spellings(node);
        for spelling in &own {
            let stays = |other: &NamedNode| {
                is_current(&self.graph, other.as_ref()) && (!self.replace || self.listed.contains(other))
            };
            let rival = self
                .named(spelling)
                .iter()
                .find(|other| *other != node && stays(other) && spellings(other).contains(spelling));
            let had_it = before.triples_for_subject(node).any(
                |triple| matches!(triple.object, oxrdf::TermRef::Literal(text) if fold(text.value()) == *spelling),
            );
            if let Some(rival) = rival.filter(|_| !had_it) {
                return Err(message!(
                    "“{spelling}”已经属于 {}",
                    "“{spelling}” already belongs to {}",
                    abbreviated(rival)
                ));
            }
        }
        own.iter().for_each(|spelling| self.name(spelling, node));
        Ok(())
    }

    fn retire_unlisted(&mut self) {
        for node in instances(&self.graph, self.kind.class()) {
            if self.replace && !self.listed.contains(&node) && is_current(&self.graph, node.as_ref()) {
                self.add(&node, owl::DEPRECATED, Literal::from(true));
            }
        }
    }
}

pub(super) fn instances(graph: &Graph, class: NamedNodeRef<'_>) -> Vec<NamedNode> {
    named(graph.subjects_for_predicate_object(rdf::TYPE, class))
}

fn named<'a>(nodes: impl Iterator<Item = NamedOrBlankNodeRef<'a>>) -> Vec<NamedNode> {
    let named = nodes.filter_map(|node| match node {
        NamedOrBlankNodeRef::NamedNode(node) => Some(node.into_owned()),
        NamedOrBlankNodeRef::BlankNode(_) => None,
    });
    named.sorted().collect()
}

/// Text tagged by its script. An abbreviation such as CT is used in Chinese too.
fn tagged(text: &str) -> Literal {
    let is_english = !text.contains(is_han) && text.contains(char::is_lowercase);
    Literal::new_language_tagged_literal_unchecked(text, if is_english { "en" } else { "zh" })
}

/// The triple, or for `skos:narrower` the `skos:broader` that says the same, since only that is read.
fn upwards(triple: TripleRef<'_>) -> TripleRef<'_> {
    match triple.object {
        TermRef::NamedNode(child) if triple.predicate == skos::NARROWER => {
            TripleRef::new(child, skos::BROADER, triple.subject)
        }
        _ => triple,
    }
}
