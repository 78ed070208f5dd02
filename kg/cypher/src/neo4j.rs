//! The property graph as the CSV files of `neo4j-admin database import`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::iter;

use oxrdf::vocab::rdf;
use oxrdf::{NamedNode, TermRef};
use rustc_hash::FxHashMap;
use tailboard_kg::{TermId, lexical_form};

use crate::{Kind, Link, Property, Schema};

/// The importer's options that the files rely on.
pub const NEO4J_OPTIONS: &str = "--multiline-fields=true --array-delimiter=U+001F";

/// No text holds it, where many hold the importer's default, a semicolon.
const ARRAY_DELIMITER: &str = "\u{1f}";

/// A column for each of the property's names, so that a query runs there as it is written here.
fn headings(property: &Property) -> impl Iterator<Item = String> {
    let kind = match property.kind {
        Kind::Boolean => "boolean",
        Kind::Integer => "long",
        Kind::Float => "double",
        Kind::Date => "date",
        Kind::DateTime => "datetime",
        _ => "string",
    };
    let brackets = if property.list { "[]" } else { "" };
    iter::once(&property.name).chain(&property.aliases).map(move |name| format!("{name}:{kind}{brackets}"))
}

/// The columns of one file: the properties that some of its nodes have.
struct Columns<'a> {
    schema: &'a Schema,
    properties: Vec<&'a Property>,
    places: FxHashMap<(TermId, Option<&'a str>), usize>,
}

impl<'a> Columns<'a> {
    fn of(schema: &'a Schema, nodes: impl Iterator<Item = TermId>) -> Self {
        let used: BTreeSet<_> = nodes.flat_map(|node| literals(schema, node)).map(|(key, _)| key).collect();
        let key = |property: &'a Property| Some((schema.view.id(&property.predicate)?, property.language.as_deref()));
        let columns = schema.properties.iter().filter_map(|it| Some((key(it).filter(|key| used.contains(key))?, it)));
        let (keys, properties): (Vec<_>, _) = columns.unzip();
        Self { schema, properties, places: keys.into_iter().zip(0..).collect() }
    }

    fn headings(&self, first: &[&str]) -> Vec<String> {
        first.iter().map(|&name| name.to_owned()).chain(self.properties.iter().flat_map(|it| headings(it))).collect()
    }

    fn cells(&self, node: Option<TermId>) -> impl Iterator<Item = String> {
        let mut cells = vec![Vec::new(); self.properties.len()];
        for (key, value) in node.into_iter().flat_map(|node| literals(self.schema, node)) {
            self.places.get(&key).into_iter().for_each(|&place| cells[place].push(value));
        }
        let columns = cells.into_iter().zip(&self.properties);
        columns.flat_map(|(values, it)| iter::repeat_n(values.join(ARRAY_DELIMITER), 1 + it.aliases.len()))
    }
}

fn literals(schema: &Schema, node: TermId) -> impl Iterator<Item = ((TermId, Option<&str>), &str)> {
    schema.view.triples(Some(node), None, None).filter_map(|[_, predicate, object]| match schema.view.term(object) {
        TermRef::Literal(literal) => Some(((predicate, literal.language()), literal.value())),
        _ => None,
    })
}

impl Schema {
    /// Writes every node and every relationship, and returns how many there are of each.
    pub fn write_neo4j(&self, nodes: impl Write, relationships: impl Write) -> io::Result<(usize, usize)> {
        let view = &self.view;
        let iri = |id| lexical_form(view.term(id)).to_owned();
        let found: Vec<_> = self.relationships().iter().map(|it| (it, self.instances(&it.link))).collect();
        let edges =
            found.iter().filter(|(it, _)| matches!(it.link, Link::Edge(_))).flat_map(|(_, instances)| instances);
        let columns = Columns::of(self, edges.filter_map(|(_, own, _)| *own));
        let mut file = csv::Writer::from_writer(relationships);
        file.write_record(columns.headings(&[":START_ID", ":END_ID", ":TYPE"]))?;
        let mut all: Vec<TermId> = view.triples(None, None, None).map(|[subject, ..]| subject).collect();
        all.dedup();
        for (relationship, instances) in &found {
            for &(start, own, end) in instances {
                all.push(end);
                file.write_record(
                    [iri(start), iri(end), relationship.name.clone()].into_iter().chain(columns.cells(own)),
                )?;
            }
        }
        file.flush()?;

        all.sort_unstable();
        all.dedup();
        let mut labels = FxHashMap::<&NamedNode, Vec<&str>>::default();
        // Every name of a class but its whole IRI.
        for (label, family) in self.classes.iter().filter(|(label, family)| family[0].as_str() != *label) {
            family.iter().for_each(|class| labels.entry(class).or_default().push(label));
        }
        let labels: FxHashMap<_, _> =
            labels.into_iter().filter_map(|(class, names)| Some((view.id(class)?, names))).collect();
        let (columns, type_id) = (Columns::of(self, all.iter().copied()), view.id(rdf::TYPE));
        let mut file = csv::Writer::from_writer(nodes);
        file.write_record(columns.headings(&["iri:ID", ":LABEL"]))?;
        for &node in &all {
            let classes = type_id.into_iter().flat_map(|id| view.triples(Some(node), Some(id), None));
            let names: BTreeSet<&str> =
                classes.filter_map(|[.., class]| labels.get(&class)).flatten().copied().collect();
            file.write_record(
                [iri(node), Vec::from_iter(names).join(ARRAY_DELIMITER)].into_iter().chain(columns.cells(Some(node))),
            )?;
        }
        file.flush()?;
        Ok((all.len(), found.iter().map(|(_, instances)| instances.len()).sum()))
    }
}
