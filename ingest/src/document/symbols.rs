//! Characters whose meaning lies in their font or their position.

/// The Symbol font's letters from `A` to `Z` and from `a` to `z`.
const GREEK: [&str; 2] = ["ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", "αβχδεφγηιϕκλμνοπθρστυϖωξψζ"];

/// Whether a font draws pictures in place of its letters.
pub(super) fn is_symbol_font(font: &str) -> bool {
    font == "Symbol" || font.starts_with("Wingdings")
}

/// What a symbol font draws for a code, which Word may have moved to U+F000. Ornaments become a bullet.
pub(super) fn symbol(font: &str, code: u32) -> char {
    let greek = |letters: &str, index: u8| letters.chars().nth(index.into()).unwrap_or('•');
    match (font, code as u8) {
        (_, b' ') => ' ',
        ("Wingdings", 0x6F..=0x72 | 0xA8) | ("Wingdings 2", 0x2A | 0x30 | 0x35 | 0xA3) => '☐',
        ("Wingdings", 0xFE) | ("Wingdings 2", 0x52) => '☑',
        ("Wingdings", 0x78 | 0xFD) | ("Wingdings 2", 0x51 | 0x53 | 0x54) => '☒',
        ("Wingdings", 0x6E) | ("Wingdings 2", 0xA2) => '■',
        ("Wingdings", 0xFC) | ("Wingdings 2", 0x50) | ("Symbol", 0xD6) => '√',
        ("Wingdings", 0xFB) | ("Wingdings 2", 0x4F) | ("Symbol", 0xB4) => '×',
        ("Wingdings", digit @ 0x81..=0x8A) => circled(u32::from(digit - 0x80)).unwrap_or('•'),
        ("Symbol", letter @ b'A'..=b'Z') => greek(GREEK[0], letter - b'A'),
        ("Symbol", letter @ b'a'..=b'z') => greek(GREEK[1], letter - b'a'),
        ("Symbol", plain @ 0x21..=0x3F) => plain.into(),
        ("Symbol", 0xA3) => '≤',
        ("Symbol", 0xB3) => '≥',
        ("Symbol", 0xAE) => '→',
        ("Symbol", 0xB0) => '°',
        ("Symbol", 0xB1) => '±',
        ("Symbol", 0xB9) => '≠',
        ("Symbol", 0xBB) => '≈',
        _ => '•',
    }
}

/// ① to ⑳.
pub(super) fn circled(number: u32) -> Option<char> {
    char::from_u32('①' as u32 + number.checked_sub(1).filter(|index| *index < 20)?)
}

/// A raised digit or sign as its own character, so that 10³ does not become 103.
pub(super) fn raised(character: char) -> char {
    let position = "0123456789+-−".chars().position(|plain| plain == character);
    position.and_then(|at| "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻".chars().nth(at)).unwrap_or(character)
}
