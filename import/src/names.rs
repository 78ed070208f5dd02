//! Reading running text for its names, with the encoder's help where the models are on.

use tailboard_inference::names::NameScorer;
use tailboard_reader::personal::Masker;
use tailboard_text::{Language, Progress};
use tailboard_workspace::{Result, Workspace};

/// What records' names are looked for with: the tagger, and with `models` the workspace's encoder where that is in doubt.
#[derive(Clone, Copy)]
pub struct NameFinder<'a> {
    pub workspace: &'a Workspace,
    pub models: bool,
    pub progress: &'a dyn Progress,
}

impl NameFinder<'_> {
    /// One text with its personal details hidden.
    pub fn mask(self, text: &str) -> Result<String> {
        let mut masker = Masker::default();
        self.read(&mut masker, &[text])?;
        Ok(masker.mask(text).into_owned())
    }

    /// Has `masker` read a file's texts.
    pub(crate) fn read(self, masker: &mut Masker, texts: &[&str]) -> Result<()> {
        // English records are read with another encoder, and must not need the Chinese one.
        if !self.models || Language::of(texts.iter().copied()) != Language::Chinese {
            masker.read(texts.iter().copied());
            return Ok(());
        }
        masker.read_consulting(texts.iter().copied(), |excerpts| {
            let scorer = NameScorer::built_in(&*self.workspace.encoder(Language::Chinese, self.progress)?);
            Ok(scorer.map(|scorer| scorer.log_odds(excerpts, self.progress)).transpose()?)
        })
    }
}
