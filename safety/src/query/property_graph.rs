//! The workspace's names for Cypher and Neo4j.

use std::sync::Arc;

use oxrdf::NamedNode;
use oxrdf::vocab::rdfs;
use tailboard_cypher::{Edge, Naming, Schema};
use tailboard_ontology::ns::{field, mint, profile, skos, tb};

use crate::{Reading, Result, graphs};

/// Every actor has the same default graph, so all share one schema.
pub(crate) fn schema(reading: &Reading) -> Result<Arc<Schema>> {
    let language = reading.workspace.settings().language.pick("zh", "en");
    let has = |name: NamedNode| reading.view.id(&name).is_some_and(|graph| reading.view.has_graph(graph));
    let build = || {
        let iri = |id| NamedNode::new_unchecked(reading.text(id));
        let edge = |(class, name)| {
            let [from, to] =
                [tb::EDGE_FROM, tb::EDGE_TO].map(|end| reading.objects(class, end).first().copied().map(iri));
            Some((reading.text(name).to_owned(), Edge { from: from?, to: to? }))
        };
        let fields =
            reading.ontology.code_lists.iter().flat_map(|list| {
                [&list.field, &list.label.zh].map(|name| (name.clone(), mint(field::BASE, &list.field)))
            });
        let rdfs = rdfs::LABEL.as_str().trim_end_matches("label");
        let naming = Naming {
            language: language.into(),
            namespaces: [tb::BASE, profile::BASE, field::BASE, skos::BASE, rdfs].map(String::from).into(),
            labels: ["Violation", "违章"].map(|name| (name.into(), tb::VIOLATION_RECORD.into())).into(),
            properties: ["name", "名称"]
                .map(|name| (name.into(), skos::PREF_LABEL.into()))
                .into_iter()
                .chain(fields)
                .collect(),
            lists: [skos::ALT_LABEL, tb::CUE, tb::WORKER, tb::ISSUED_BRIEFING].map(NamedNode::from).into(),
            edges: reading.pairs(tb::EDGE_TYPE).into_iter().filter_map(edge).collect(),
        };
        Ok(Schema::new(&reading.view, &naming))
    };
    // An overruling changes the planned jobs without changing the stored graph, which is all that a cache follows.
    if has(graphs::plans()) {
        return build().map(Arc::new);
    }
    reading.cached(if has(graphs::profiles()) { "property graph with profiles" } else { "property graph" }, build)
}
