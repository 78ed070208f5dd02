//! Text for the terminal.

use std::io::{self, Write};

use comfy_table::{Table, presets};
use tailboard_safety::Workspace;
use tailboard_safety::calendar::local_time;

/// A stored instant as the workspace's clocks showed it.
pub fn local(workspace: &Workspace, instant: &str) -> String {
    local_time(instant, &workspace.time_zone())
}

/// Writes a line to standard output.
pub fn line(text: &str) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{text}")
}

/// Users' text must not be able to move the cursor or recolour the screen.
pub fn harmless(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), " ")
}

/// Aligned columns under a header.
pub fn table<R: IntoIterator<Item = String>>(header: &[&str], rows: impl IntoIterator<Item = R>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.into_iter().map(Vec::from_iter));
    table.trim_fmt()
}

/// A text on one line, cut after `most` characters.
pub fn shortened(text: &str, most: usize) -> String {
    let more = if text.chars().nth(most).is_some() { "…" } else { "" };
    text.replace(['\r', '\n'], " ").chars().take(most).collect::<String>() + more
}
