//! The store from outside: against oxigraph, the W3C suite, damage and kills.

mod checkpoints;
mod conformance;
mod counting;
mod crash;
mod documents;
mod limits;
mod oracle;
mod reads;
mod storage;
mod support;
