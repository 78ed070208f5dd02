//! The store from outside: against oxigraph, the W3C suite, damage and kills.

mod conformance;
mod counting;
mod crash;
mod documents;
mod limits;
mod oracle;
mod storage;
mod support;
