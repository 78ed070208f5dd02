//! The Tailboard ontology: its Turtle files, their typed form and rule matching.
