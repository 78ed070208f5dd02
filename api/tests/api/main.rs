//! The server as clients meet it, on loopback.

mod console;
mod graphql;
mod harness;
mod sessions;
mod sparql;
