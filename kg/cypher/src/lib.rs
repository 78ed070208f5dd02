//! Read-only Cypher translated to SPARQL algebra.
