use crate::fold;

/// The value of a whole number written in digits, Chinese (三, 二十一, 两) or Roman numerals up to XXXIX (III, Ⅲ).
pub fn numeral(text: &str) -> Option<u32> {
    let text = fold(text);
    if text.bytes().all(|b| b.is_ascii_digit()) { text.parse().ok() } else { roman(&text).or_else(|| chinese(&text)) }
}

fn roman(text: &str) -> Option<u32> {
    const ONES: [&str; 10] = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
    let ones = text.trim_start_matches('x');
    let tens = text.len() - ones.len();
    let ones = ONES.iter().position(|form| *form == ones)?;
    (tens <= 3).then_some((tens * 10 + ones) as u32)
}

fn chinese(text: &str) -> Option<u32> {
    let (mut total, mut digit, mut last_unit) = (0, None, u32::MAX);
    for c in text.chars() {
        let unit = match c {
            '十' => 10,
            '百' => 100,
            '千' => 1000,
            _ if digit.is_some_and(|digit| digit != 0) => return None,
            _ => {
                let c = if c == '两' { '二' } else { c };
                digit = Some("零一二三四五六七八九".chars().position(|known| known == c)? as u32);
                continue;
            }
        };
        if unit >= last_unit {
            return None;
        }
        total += digit.take().unwrap_or(1) * unit;
        last_unit = unit;
    }
    Some(total + digit.unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_spelling() {
        assert_eq!(["3", "３", "III", "Ⅲ", "三"].map(numeral), [Some(3); 5]);
        assert_eq!(["十", "两", "二百二十", "一百零五", "xiv"].map(numeral), [10, 2, 220, 105, 14].map(Some));
        assert_eq!(["", "三级", "iiii", "二三", "十十", "+3"].map(numeral), [None; 6]);
    }
}
