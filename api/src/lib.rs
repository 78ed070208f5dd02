//! Tailboard's server: GraphQL, the SPARQL protocol and the console.
