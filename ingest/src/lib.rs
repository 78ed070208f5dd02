//! Users' spreadsheets, reports and annotation exports, read as rows and documents.
//!
//! ```
//! use tailboard_ingest::{Field, Mapping, Source, read_tables};
//!
//! let file = Source::new("ledger.csv", "五月违章台账\n序号;违章内容\n1;未戴安全帽\n合计;1\n".into())?;
//! let fields = [Field::new("text", "违章内容|违章描述").required()];
//! let table = &read_tables(&file, &fields, &Mapping::default())?.tables[0];
//! assert_eq!(table.rows.len(), 1);
//! assert_eq!(table.get(&table.rows[0], "text"), "未戴安全帽");
//! # Ok::<(), tailboard_ingest::Error>(())
//! ```

pub mod annotations;
mod document;
mod error;
pub mod export;
pub mod limits;
mod source;
mod table;
mod word;

pub use document::{Block, is_document, read_blocks, read_document};
pub use error::{Error, Problem};
pub use source::{Source, list_files};
pub use table::{BadRow, Field, Mapping, Row, Table, Tables, header_key, read_tables};
pub use word::{WORD_MEDIA_TYPE, WordFile};
