//! Many wordings from one entry of a word list: its choices in braces, and the forms of an English word.

use itertools::Itertools;

pub(super) const MAX_WORDINGS: usize = 200_000;

/// Every wording of a pattern such as `{外包|外协}{|单位}`. `expand` gives the wordings of one choice.
pub(super) fn multiplied(
    pattern: &str,
    expand: impl Fn(&str) -> Result<Vec<String>, String>,
) -> Result<Vec<String>, String> {
    let mut heads = vec![String::new()];
    // Every second part is within braces.
    for (at, part) in pattern.split(['{', '}']).enumerate() {
        let choices = if at % 2 == 1 { part.split('|').collect() } else { vec![part] };
        let tails: Vec<_> = choices.into_iter().map(&expand).flatten_ok().try_collect()?;
        if heads.len() * tails.len() > MAX_WORDINGS {
            return Err(format!("{pattern} makes more than {MAX_WORDINGS} wordings"));
        }
        heads = heads.iter().cartesian_product(&tails).filter_map(|(head, tail)| joined(head, tail)).collect();
    }
    Ok(heads)
}

/// The same for one of a cue's `tb:words`, whose choices are plain words.
pub(super) fn of_cue_word(pattern: &str) -> Result<Vec<String>, String> {
    multiplied(pattern, |choice| Ok(vec![choice.to_owned()]))
}

/// English parts join with a space, and never with Chinese ones.
fn joined(head: &str, tail: &str) -> Option<String> {
    match (head.chars().next_back(), tail.chars().next()) {
        (Some(last), Some(first)) if last.is_ascii_alphabetic() && first.is_ascii() => Some(format!("{head} {tail}")),
        (Some(last), Some(first)) if last.is_ascii_alphabetic() || first.is_ascii_alphabetic() => None,
        _ => Some(format!("{head}{tail}")),
    }
}

/// The regular forms of an English wording's last word.
pub(super) fn inflections(wording: &str) -> Vec<String> {
    match wording.bytes().rev().take_while(u8::is_ascii_lowercase).count() {
        ..=2 => return Vec::new(),
        3 => return vec![format!("{wording}s")],
        _ => {}
    }
    match (wording.strip_suffix('e'), wording.strip_suffix('y')) {
        (Some(stem), _) => ["es", "ed", "ing"].map(|ending| format!("{stem}{ending}")).into(),
        (_, Some(stem)) => ["ies", "ied", "ys", "ying"].map(|ending| format!("{stem}{ending}")).into(),
        _ => ["s", "es", "ed", "ing"].map(|ending| format!("{wording}{ending}")).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choices_multiply_within_one_language() {
        assert_eq!(of_cue_word("{查|抓}到{|的}").unwrap(), ["查到", "查到的", "抓到", "抓到的"]);
        assert_eq!(of_cue_word("{outside|外包}{crew|班组}").unwrap(), ["outside crew", "外包班组"]);
        assert!(of_cue_word(&"{一|二|三|四}".repeat(9)).unwrap_err().contains("more than"));
    }
}
