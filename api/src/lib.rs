//! Tailboard's server: GraphQL, the SPARQL protocol, MCP and the console, with no domain logic of its own.
//!
//! Routes are registered in `app::routes`, behind the guards. A handler takes a [`Caller`], which is who asks and the
//! way to run a use case off the worker threads, and fails with an [`ApiError`].

mod app;
mod caller;
mod clock;
mod console;
mod deadline;
mod error;
pub mod graphql;
mod guard;
mod lane;
mod language;
pub mod mcp;
mod metrics;
mod once;
mod serve;
mod session;
mod sign_in;
mod sparql;
pub mod tasks;
mod throttle;

pub use caller::Caller;
pub use clock::Clock;
pub use error::ApiError;
pub use serve::{Server, ServerOptions, Tls};
