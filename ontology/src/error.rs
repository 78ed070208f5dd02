/// An ontology that cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{file}: {source}")]
    Syntax { file: String, source: oxttl::TurtleSyntaxError },
    #[error("<{iri}> {problem}")]
    Resource { iri: String, problem: String },
    #[error(transparent)]
    Dictionary(#[from] tailboard_text::DictionaryError),
}
