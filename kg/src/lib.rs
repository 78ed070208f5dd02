//! An embedded, durable RDF store with snapshots, SPARQL and a counting operator.
