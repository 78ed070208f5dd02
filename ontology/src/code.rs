use tailboard_text::fold;

use crate::ns::{skos, tb};
use crate::resource::Resource;
use crate::{Error, Label};

/// The known values of one field of a record, such as its severity.
#[derive(Clone, Debug)]
pub struct CodeList {
    pub iri: String,
    pub field: String,
    pub label: Label,
    /// Whether profiles weigh it as a factor of the job.
    pub is_factor: bool,
    /// Most severe first, where they are ranked.
    pub codes: Vec<Code>,
}

/// One value of a code list.
#[derive(Clone, Debug)]
pub struct Code {
    pub iri: String,
    pub notation: String,
    pub label: Label,
    pub rank: Option<u32>,
    pub serious: bool,
    /// The notation, labels and synonyms, folded.
    pub spellings: Vec<String>,
}

impl CodeList {
    pub(crate) fn read(resource: Resource<'_>) -> Result<Self, Error> {
        let mut codes =
            resource.subjects(skos::IN_SCHEME).into_iter().map(Code::read).collect::<Result<Vec<_>, _>>()?;
        codes.sort_by_key(|code| code.rank.unwrap_or(u32::MAX));
        Ok(Self {
            iri: resource.iri(),
            field: resource.code()?,
            label: resource.label()?,
            is_factor: resource.is_a(tb::FACTOR),
            codes,
        })
    }

    /// The code that a cell spells.
    pub fn read_cell(&self, cell: &str) -> Option<&Code> {
        let cell = fold(cell);
        self.codes.iter().find(|code| code.spellings.contains(&cell))
    }
}

impl Code {
    fn read(resource: Resource<'_>) -> Result<Self, Error> {
        let spellings = [skos::NOTATION, skos::PREF_LABEL, skos::ALT_LABEL].into_iter().flat_map(|p| resource.texts(p));
        Ok(Self {
            iri: resource.iri(),
            notation: resource.code()?,
            label: resource.label()?,
            rank: resource.number(tb::RANK)?,
            serious: resource.flag(tb::SERIOUS),
            spellings: spellings.map(|text| fold(&text)).collect(),
        })
    }
}
