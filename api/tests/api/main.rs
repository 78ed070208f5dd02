//! The server as clients meet it, on loopback.

mod graphql;
mod harness;
mod sessions;
mod sparql;
