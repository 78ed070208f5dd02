//! The server as clients meet it, on loopback.

mod console;
mod forms;
mod graphql;
mod harness;
mod mcp;
mod plan_model;
mod plans;
mod protocols;
mod queues;
mod roles;
mod sessions;
mod sparql;
mod tickets;
mod tokens;
