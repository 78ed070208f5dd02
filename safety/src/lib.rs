//! Tailboard's use cases: import, grade, analyse, profile, brief, query and accounts.
