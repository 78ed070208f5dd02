use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use tailboard_safety::bulletin::{Bulletin, bulletin};

use crate::context::Context;
use crate::output::table;

#[derive(clap::Args)]
pub struct Args {
    /// The month [default: the ledger's last]
    #[arg(long, value_name = "YYYY-MM")]
    month: Option<String>,
    /// One bureau with its counties, by name or alias
    #[arg(long, value_name = "NAME")]
    bureau: Option<String>,
    /// Also write it as a Word file
    #[arg(long, value_name = "FILE.docx")]
    out: Option<PathBuf>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let found = bulletin(&context.read()?, args.month.as_deref(), args.bureau.as_deref())?;
    if let Some(path) = args.out {
        let is_word = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("docx"));
        ensure!(is_word, "{} must end in .docx", path.display());
        std::fs::write(&path, found.to_docx()?).with_context(|| format!("cannot write {}", path.display()))?;
    }
    context.print(&found, readable)
}

fn readable(bulletin: &Bulletin) -> String {
    let mut lines = vec![bulletin.title.clone()];
    for section in &bulletin.sections {
        lines.push(format!("\n{}", section.heading));
        lines.extend(section.paragraphs.iter().cloned());
        if let Some((header, rows)) = section.rows.split_first() {
            let header: Vec<_> = header.iter().map(String::as_str).collect();
            lines.push(table(&header, rows.iter().map(|row| row.iter().cloned())));
        }
    }
    lines.join("\n")
}
