//! How an importer gets at the text of a document.

use itertools::Itertools;
use tailboard_ingest::{Block, Error, Source, read_blocks, read_document};
use tailboard_reader::personal::{Masker, mask};

use crate::Masked;

/// A file that is not a table, before the gate.
pub struct Document<'a> {
    pub(crate) source: &'a Source,
}

/// A piece of a document whose texts the gate masks.
pub trait DocumentPart {
    fn texts(&mut self) -> Vec<&mut String>;

    /// A code seldom names people, and its terms can look like names (单母, 高阻). There only sure names are hidden.
    fn is_of_a_code(&self) -> bool {
        false
    }
}

impl DocumentPart for Block {
    fn texts(&mut self) -> Vec<&mut String> {
        match self {
            Self::Paragraph(text) => vec![text],
            Self::Table(rows) => rows.iter_mut().flatten().collect(),
        }
    }
}

impl<'a> Document<'a> {
    pub(crate) fn new(source: &'a Source) -> Self {
        Self { source }
    }

    /// The file's name, without its folder.
    pub fn name(&self) -> Masked<String> {
        Masked::new(mask(self.source.file_name()).into_owned())
    }

    /// Its paragraphs and tables.
    pub fn blocks(&self) -> Result<Masked<Vec<Block>>, Error> {
        Ok(masked(read_blocks(self.source)?))
    }

    /// The parts that `cut` finds in its text.
    pub fn parts<T: DocumentPart>(&self, cut: impl FnOnce(&str) -> Vec<T>) -> Result<Masked<Vec<T>>, Error> {
        Ok(masked(cut(&read_document(self.source)?)))
    }

    /// The text of a Turtle file. Like the ontology's own files it is taken as written, since stars would break it.
    pub fn turtle(&self) -> Result<String, Error> {
        self.source.text()
    }
}

/// A name that one part gives away is hidden in all.
fn masked<T: DocumentPart>(mut parts: Vec<T>) -> Masked<Vec<T>> {
    let mut masker = Masker::default();
    let prose = parts.iter_mut().filter(|part| !part.is_of_a_code()).flat_map(T::texts).collect_vec();
    masker.read(prose.iter().map(|text| text.as_str()));
    for part in &mut parts {
        let is_of_a_code = part.is_of_a_code();
        for text in part.texts() {
            *text = if is_of_a_code { masker.mask_sure(text) } else { masker.mask(text) }.into_owned();
        }
    }
    Masked::new(parts)
}
