use std::path::Path;

use anyhow::Result;
use clap::Subcommand;
use serde_json::json;
use tailboard_inference::hub::{self, Hub, Origin};
use tailboard_inference::{Encoder, default_encoder};

use crate::context::Context;
use crate::progress::Terminal;

#[derive(Subcommand)]
pub enum What {
    /// Put an encoder into this user's cache, so that no later command needs the network
    Fetch {
        /// Its name on the model hub [default: the encoder of --language, or else the Chinese one]
        name: Option<String>,
        /// A mirror of the hub, or a folder with the encoder's files [default: HF_ENDPOINT, or Hugging Face]
        #[arg(long, value_name = "URL|DIR")]
        from: Option<String>,
    },
}

pub fn run(context: &Context, What::Fetch { name, from }: What) -> Result<()> {
    let name = name.as_deref().unwrap_or(default_encoder(context.language.unwrap_or_default()));
    let (mut hub, progress) = (Hub::from_environment(), Terminal::new());
    let origin = match &from {
        Some(folder) if !folder.contains("://") => Origin::Folder(Path::new(folder)),
        Some(mirror) => {
            hub.address.clone_from(mirror);
            Origin::Hub(&hub)
        }
        None => Origin::Hub(&hub),
    };
    let folder = hub::fetch(name, origin, &hub::cache_dir()?, &progress)?;
    let encoder = Encoder::load(&folder.to_string_lossy(), usize::MAX, &progress)?;
    let fetched = json!({"name": name, "folder": folder, "identity": encoder.identity(), "layers": encoder.depth()});
    context.print(&fetched, |_| format!("{name} ({} layers) is in {}", encoder.depth(), folder.display()))
}
