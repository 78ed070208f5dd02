//! Markdown without the marks that would end up in quoted sentences.

/// Drops heading, quotation, bullet and emphasis marks, rules and fences, and puts tabs between a table's cells.
pub(super) fn plain(text: &str) -> String {
    let is_rule = |line: &str| line.len() > 2 && line.chars().all(|c| "-=_|: ".contains(c));
    let lines = text.lines().map(str::trim).filter(|line| !is_rule(line) && !line.starts_with("```"));
    let lines = lines.map(|line| {
        let marked = line
            .split_once(' ')
            .filter(|(mark, _)| matches!(*mark, "-" | "*" | "+" | ">") || mark.chars().all(|c| c == '#'));
        let line = without_emphasis(marked.map_or(line, |(_, rest)| rest));
        match line.strip_prefix('|') {
            Some(row) => row.trim_end_matches('|').split('|').map(str::trim).collect::<Vec<_>>().join("\t"),
            None => line,
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Only paired marks go: 张** is a name that its author has hidden.
fn without_emphasis(line: &str) -> String {
    if line.matches("**").count().is_multiple_of(2) { line.replace("**", "") } else { line.into() }
}
