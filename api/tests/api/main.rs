//! The server as clients meet it, on loopback.

mod harness;
mod sessions;
mod sparql;
