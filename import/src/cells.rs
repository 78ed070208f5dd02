//! Cells that any kind of table may have.

use tailboard_text::fold;

/// What people and programs write in a cell that has no value.
pub fn is_placeholder(cell: &str) -> bool {
    cell.chars().all(|c| "-—/\\".contains(c))
        || ["n/a", "#n/a", "null", "nan"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Reads 是 and 否, 1 and 0, and their like.
pub fn yes_or_no(cell: &str) -> Option<bool> {
    match fold(cell).trim_end_matches(['.', '。']) {
        "是" | "有" | "违章" | "有违章" | "存在" | "不合格" | "√" | "✓" | "y" | "yes" | "true" | "t" => {
            Some(true)
        }
        "否" | "无" | "none" | "未违章" | "不违章" | "×" | "n" | "no" | "false" | "f" => Some(false),
        other => {
            other.parse::<f64>().ok().filter(|count| *count >= 0.0 && count.fract() == 0.0).map(|count| count > 0.0)
        }
    }
}
