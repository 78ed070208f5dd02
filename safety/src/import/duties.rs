//! Importing what each risk level obliges people to do.

use itertools::Itertools;
use tailboard_import::{Fact, Failure, Headers, Import, Importer, Masked, Place, TableFile};
use tailboard_ingest::{Field, Row, Table};
use tailboard_ontology::ns::{mint, tb};
use tailboard_text::message;

use crate::grade::level_named;
use crate::records::digest;
use crate::{Reading, Result};

const BASE: &str = "https://tailboard.example/duty/";

/// Tables with a level and a duty in each row. The levels must be those of the scale in force.
pub(super) struct Duties;

impl Importer for Duties {
    fn what(&self) -> &'static str {
        "duties"
    }

    fn fields(&self, reading: &Reading) -> Vec<Field> {
        let headers = Headers::of(&reading.ontology, "duty");
        vec![headers.field("level").required(), headers.field("who").one_of(), headers.field("text").one_of()]
    }

    fn read_tables(&mut self, import: &mut Import<'_>, file: TableFile) -> Result<(), Failure> {
        Ok(import.read_rows(file, read_row)?)
    }
}

fn read_row(import: &mut Import<'_>, table: &Masked<Table>, row: &Row) -> Result<(), String> {
    let named =
        table.get(row, "level").split(['、', '，', ',', '/']).map(|name| level_named(import.reading, name.trim()));
    let levels: Vec<_> =
        named.map_ok(|level| level.name.clone()).collect::<Result<_>>().map_err(|error| error.to_string())?;
    let text = match ["who", "text"].map(|field| table.get(row, field)) {
        ["", ""] => return Err(message!("没有写明要求", "it states no duty")),
        ["", text] => text.to_owned(),
        [who, ""] => format!("{}：{who}", table.columns[table.fields["who"]]),
        [who, text] => format!("{who}：{text}"),
    };
    let texts = levels.iter().map(|name| (tb::LEVEL_NAME, name.as_str())).chain([(tb::QUOTE, text.as_str())]);
    let duty = Fact::new(mint(BASE, &digest(&format!("{levels:?}\n{text}"))), tb::DUTY).with_texts(texts);
    let place = Place::of(table, row.number);
    let is_new = import.add_fact(duty, &place);
    import.report.accept(&place, &text, levels, is_new);
    Ok(())
}
