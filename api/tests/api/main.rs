//! The server as clients meet it, on loopback.

mod console;
mod graphql;
mod harness;
mod roles;
mod sessions;
mod sparql;
