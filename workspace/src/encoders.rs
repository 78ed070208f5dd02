//! The workspace's encoders, and where its own models lie.

use std::path::PathBuf;
use std::sync::Arc;

use tailboard_inference::training::Preset;
use tailboard_inference::{Encoder, default_encoder};
use tailboard_text::{Language, Progress};

use crate::commit::{Edit, WORKSPACE_TABLE};
use crate::records::RecordKind;
use crate::{Reading, Result, Workspace};

/// The layers that a model uses unless it says otherwise.
pub const DEPTH: usize = 6;
/// The layers that read every Chinese record, for its entities and its vector. Six gain half a point of mean F1.
const RECORD_DEPTH: u8 = 4;
/// Vectors compare only at one depth, so a store keeps the one that it began with. The first release's was [`DEPTH`].
const RECORD_DEPTH_KEY: &[u8] = b"record depth";

/// Fixes, in a new workspace's first commit, how many layers read its records.
pub(crate) fn fix_record_depth(edit: &mut Edit<'_>) {
    edit.put(WORKSPACE_TABLE, RECORD_DEPTH_KEY, &[RECORD_DEPTH]);
}

/// The encoder depth of a preset.
pub fn depth_of(preset: Preset) -> usize {
    if preset == Preset::Quick { DEPTH } else { usize::MAX }
}

impl Workspace {
    /// The hub name or folder of the encoder for texts in `language`.
    pub fn encoder_name(&self, language: Language) -> String {
        let encoders = &self.settings().encoders;
        let set = match language {
            Language::Chinese => &encoders.zh,
            Language::English => &encoders.en,
        };
        // A folder in the settings is relative to the workspace, wherever the command runs.
        let locate = |name: &String| match self.folder().join(name) {
            folder if folder.is_dir() => folder.to_string_lossy().into_owned(),
            _ => name.clone(),
        };
        let chosen = self.options().encoder.clone().or_else(|| set.as_ref().map(locate));
        chosen.unwrap_or_else(|| default_encoder(language).to_owned())
    }

    /// Where the workspace's own extractor for these records is, or would be.
    pub fn extractor_folder(&self, kind: RecordKind, language: Language) -> PathBuf {
        self.folder().join("models").join(format!("entities-{}-{}", kind.name(), language.tag()))
    }

    /// Where the workspace's own classifier of causes is, or would be.
    pub fn classifier_folder(&self, language: Language) -> PathBuf {
        self.folder().join("models").join(format!("causes-{}", language.tag()))
    }

    /// The encoder for texts in `language`, loaded once.
    pub fn encoder(&self, language: Language, progress: &dyn Progress) -> Result<Arc<Encoder>> {
        let name = self.encoder_name(language);
        self.cache().get(&name, 0, || Ok(Encoder::load(&name, DEPTH, progress)?))
    }
}

impl Reading {
    /// The encoder as it reads records in `language`. Their vectors and their extractors share its pass.
    pub fn record_encoder(&self, language: Language, progress: &dyn Progress) -> Result<Encoder> {
        let fixed = self.snapshot.get(WORKSPACE_TABLE, RECORD_DEPTH_KEY)?;
        let depth = match (language, fixed.as_deref()) {
            (Language::Chinese, Some(&[depth])) => depth.into(),
            // The English encoder is small, and was trained for the vectors of its sixth layer.
            _ => DEPTH,
        };
        Ok(self.workspace.encoder(language, progress)?.with_depth(depth))
    }
}
