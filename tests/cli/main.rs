//! End-to-end tests through the binary, with a tiny encoder and no network.

mod briefing;
mod causes;
mod grading;
mod grading_table;
mod harness;
mod importing;
mod models;
#[path = "../../api/tests/api/plan_model.rs"]
mod plan_model;
mod plans;
mod privacy;
mod profiles;
mod queries;
mod server;
