use crate::Span;

/// The sentences of `text`, each with its closing punctuation and without surrounding blanks.
///
/// A line break or semicolon ends one; list numbers, decimals, clock times and abbreviations do not.
pub fn sentences(text: &str) -> Vec<Span> {
    split(text, ends_sentence)
}

/// The sentences of `text`, cut further at commas and colons.
pub fn clauses(text: &str) -> Vec<Span> {
    split(text, |chars, at| {
        let digit = |at: Option<usize>| at.and_then(|at| chars.get(at)).is_some_and(char::is_ascii_digit);
        let in_number = chars[at] != '，' && digit(at.checked_sub(1)) && digit(Some(at + 1));
        ends_sentence(chars, at) || matches!(chars[at], ',' | '，' | ':' | '：') && !in_number
    })
}

fn split(text: &str, ends: impl Fn(&[char], usize) -> bool) -> Vec<Span> {
    let chars: Vec<char> = text.chars().collect();
    let mut spans = Vec::new();
    let (mut start, mut at) = (0, 0);
    while at < chars.len() {
        let closing = ends(&chars, at);
        at += 1;
        if closing && !chars[at - 1].is_whitespace() {
            at += chars[at..].iter().take_while(|c| "”’）)】」』。！？!?".contains(**c)).count();
        }
        if closing || at == chars.len() {
            let part = &chars[start..at];
            if part.iter().any(|c| c.is_alphanumeric()) {
                let leading = part.iter().take_while(|c| c.is_whitespace()).count();
                let trailing = part.iter().rev().take_while(|c| c.is_whitespace()).count();
                spans.push(Span::new(start + leading, at - trailing));
            }
            start = at;
        }
    }
    spans
}

fn ends_sentence(chars: &[char], at: usize) -> bool {
    match chars[at] {
        '。' | '！' | '？' | '；' | '!' | '?' | ';' | '\n' | '\r' => true,
        '.' => is_full_stop(&chars[..at], &chars[at + 1..]),
        _ => false,
    }
}

fn is_full_stop(before: &[char], after: &[char]) -> bool {
    const ABBREVIATIONS: [&str; 10] = ["mr", "mrs", "ms", "dr", "no", "st", "approx", "vs", "inc", "ft"];
    if before.last().is_some_and(|&c| crate::is_han(c)) {
        return true;
    }
    let mut next = after.iter().skip_while(|c| **c == ' ');
    if after.first() != Some(&' ') || next.next().is_some_and(|c| c.is_lowercase() || crate::is_han(*c)) {
        return false;
    }
    let (rest, word) = before.split_at(before.iter().rposition(|c| !c.is_ascii_alphanumeric()).map_or(0, |at| at + 1));
    let opens_item = rest.iter().rev().find(|c| **c != ' ').is_none_or(|c| "\n。；;：:.".contains(*c));
    let list_number = word.len() <= 2 && word.iter().all(char::is_ascii_digit) && opens_item;
    let initial = matches!(word, [c] if c.is_ascii_alphabetic());
    !(list_number || initial || ABBREVIATIONS.contains(&String::from_iter(word).to_lowercase().as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str, split: fn(&str) -> Vec<Span>) -> Vec<&str> {
        split(text).iter().map(|span| span.slice(text)).collect()
    }

    #[test]
    fn keeps_lists_times_and_quotes_whole() {
        assert_eq!(
            parts("一、经过\r\n  9:30，他说：“已停电。”1. 距离0.7米；2. 未验电", sentences),
            ["一、经过", "9:30，他说：“已停电。”", "1. 距离0.7米；", "2. 未验电"]
        );
    }

    #[test]
    fn splits_english() {
        assert_eq!(
            parts("At 6:20 p.m. on site Mr. X left No. 2 bay with Employee #1. He fell.", sentences),
            ["At 6:20 p.m. on site Mr. X left No. 2 bay with Employee #1.", "He fell."]
        );
    }

    #[test]
    fn clauses_leave_numbers_alone() {
        assert_eq!(parts("9:30开工，损失1,200元", clauses), ["9:30开工，", "损失1,200元"]);
        assert!(clauses(" \n。").is_empty());
    }
}
