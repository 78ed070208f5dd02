//! Files as people save them, through the crate's public calls.

mod annotations;
mod documents;
mod tables;
