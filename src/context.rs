use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use tailboard_safety::{Actor, Options, Reading, Role, Workspace};
use tailboard_text::Language;

use crate::{assets, output};

/// The options that every command takes.
#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Context {
    /// The workspace [default: the current folder]
    #[arg(short, long, global = true, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The language of answers [default: the workspace's]
    #[arg(long, global = true, value_parser = PossibleValuesParser::new(["zh", "en"])
        .map(|tag| if tag == "en" { Language::English } else { Language::Chinese }))]
    pub language: Option<Language>,
    /// The encoder: a name on the model hub, or a folder [default: by the language of the texts]
    #[arg(long, global = true, env = "TAILBOARD_ENCODER", value_name = "NAME|DIR")]
    pub encoder: Option<String>,
}

impl Context {
    pub fn folder(&self) -> &Path {
        self.workspace.as_deref().unwrap_or(Path::new("."))
    }

    pub fn options(&self) -> Options {
        Options { assets: assets::embedded(), encoder: self.encoder.clone(), language: self.language }
    }

    pub fn open(&self) -> Result<Workspace> {
        Ok(tailboard_safety::open(self.folder(), self.options())?)
    }

    pub fn read(&self) -> Result<Reading> {
        Ok(self.open()?.read(&self.actor())?)
    }

    /// Whoever can open the store's file can read all of it, so the command line acts as an admin.
    pub fn actor(&self) -> Actor {
        let user = env::var("USER").or_else(|_| env::var("USERNAME")).unwrap_or_else(|_| "user".into());
        Actor::new(format!("local:{user}"), Role::Admin)
    }

    /// Prints a result: as JSON if that was asked for, and otherwise as `readable` words it.
    pub fn print<T: Serialize>(&self, result: &T, readable: impl FnOnce(&T) -> String) -> Result<()> {
        let text =
            if self.json { serde_json::to_string(result)? } else { output::harmless(readable(result).trim_end()) };
        Ok(output::line(&text)?)
    }
}
