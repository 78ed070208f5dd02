//! Files as people save them, through the crate's public calls.

mod documents;
mod tables;
