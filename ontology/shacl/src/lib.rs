//! SHACL Core validation over any source of triples.
