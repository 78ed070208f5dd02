//! Which parts of a sentence say what happened, and which only advise, quote a rule or rule something out.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::pattern;
use crate::{Span, clauses};

/// Words that hold a modal without being one, and signs, whose wording is an order.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "[感反响适对供相效答照呼接]应|应(?:急|用|力|对|付|聘|答|有的?)|[主需重只将正想必摘纪次简刚就快还也]要|要(?:求|点|害|素|领|紧)|\
         要[^,]{0,8}时|不得(?:不|已|当|力)|不准确|[无毋]须|排除(?:故障|缺陷|隐患|险情|积水)|(?:未|没有)(?:及时)?排除|\
         (?:故障|缺陷|隐患)排除|不排除|should have|must have|\"[^\"]{2,16}\"[的等]?(?:安全)?(?:标[示识志]|警[示告]|牌)|\
         (?:禁止|严禁)\\p{Han}{2,4}(?:标[示识志]|警[示告]|牌)",
    )
});
static ADVICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"严禁|禁止|不得|不准|不允许|切勿|必须|务必|须|应|建议|责成|杜绝|一律|今后|下一步|计划[明今]年|(?:^|单位|部门|班组|人员|各级\p{Han}{0,4}|一定|[一二三四五]是?)要|^请|^\W*[0-9]*\W*(?:进一步|切实|全面|立即)?(?:加强|强化)|\b(?:should|must|shall|recommend(?:s|ed)?)\b",
    )
});
static PURPOSE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:为了?)?(?:防止|避免|以免|以防|谨防)|\b(?:in order )?to (?:prevent|avoid)\b"));
static RULED_OUT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"未发现|没有发现|未见|没有?查出|未查出|不存在|不涉及|并非|排除|[没未无]有?证据|(?:与|和|同)[^,]{1,20}无关\W*$|无(?:任何)?(?:违章|违规|不当|异常)|没有(?:任何)?(?:违章|违规)|\b(?:no (?:evidence|indications?|signs? of|violations?)|ruled out|not a (?:contributing )?factor|did not contribute)\b",
    )
});
/// 未发现 as a fault: someone whose job it was to notice did not, or a record that should be there is not.
static OVERLOOKED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?:巡视|巡检|审核|审票|验收|勘察|监盘|核对|校核|复核|监护人)[^,]{0,6}(?:未|没有)发现|(?:未|没有)发现[^,]{0,8}(?:告警|信号|带电)|\
         未见[^,]{0,20}(?:记录|台账|标志|标示牌|签字|签名)",
    )
});
static NOTHING_WRONG: LazyLock<Regex> = LazyLock::new(|| pattern("违章|违规|异常\\W*$|问题\\W*$"));
static WITHDRAWN: LazyLock<Regex> = LazyLock::new(|| pattern("不予采信|予以(?:否定|排除)|不成立|不属实|[已被均]排除"));
static NEGATED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"未|没有|缺少|缺乏|违反|无视|不顾|\b(?:no|not|without|failed|lack\w*)\b"));
static CONTRAST: LazyLock<Regex> = LazyLock::new(|| pattern(r"但|却|而未|而没|然而|仍|实际|\b(?:but|however|yet)\b"));
static FACT: LazyLock<Regex> = LazyLock::new(|| pattern("未|没有|只有|擅自|导致|造成|致使"));
/// A clause that only leads up to the next one.
static LEAD_IN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:如果?|若|凡|一旦|遇|对于?|针对|按照?|根据|依据|经[\p{Han}]{1,4}\W*$|(?:if|when|where)\b)|(?:的|者)\W*$",
    )
});
/// A rule's source and wording, up to the comma after it.
static QUOTED_RULE: LazyLock<Regex> = LazyLock::new(|| {
    let source = r"(?:《[^》]*》|安规|规程|条例|第[0-9.一二三四五六七八九十]+条)";
    let modal = "(?:严禁|禁止|不得|不准|必须|应|must|shall)";
    pattern(&format!(
        r#"[^,"]*{source}[^,"]{{0,16}}"[^"]*(?:"的?(?:规定|要求|条款)?[,。]?|$)|"[^"]*{modal}[^"]*"的?(?:规定|要求|条款)[,。]?"#
    ))
});
static RULE_FOLLOWS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:《[^》]*》|安规|规程|条例|制度|[0-9一二三四五六七八九十]条)[^,]{0,12}(?:规定|要求|指出|明确)[,:]$")
});

/// Whether the folded words before a phrase, in its clause, keep it from stating a fact: 未采取防止 before 误入带电间隔.
pub fn denies(before: &str) -> bool {
    static DENIAL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:没有|不是|不属于?|未曾?|无|\b(?:not|never|no) (?:been |an? )?)$"));
    let clause = before.rsplit([',', ':']).next().unwrap_or_default();
    let clause = HARMLESS.replace_all(clause, "_");
    let governs =
        |words: &Regex| words.find_iter(&clause).last().is_some_and(|at| !CONTRAST.is_match(&clause[at.end()..]));
    DENIAL.is_match(&clause) || governs(&PURPOSE) || governs(&ADVICE) || governs(&RULED_OUT)
}

/// Whether a quoted rule runs on from one sentence into the next.
#[derive(Default)]
pub(super) struct Quoting(bool);

impl Quoting {
    /// The stretches of the next folded sentence that assert something.
    pub fn asserted(&mut self, sentence: &[char], opens_line: bool) -> Vec<Span> {
        let mut muted = vec![false; sentence.len()];
        if self.0 && !opens_line {
            let close = sentence.iter().position(|&c| c == '"');
            self.0 = close.is_none();
            muted[..close.map_or(sentence.len(), |at| at + 1)].fill(true);
        } else {
            self.0 = false;
        }
        let open = String::from_iter(sentence.iter().zip(&muted).map(|(&c, &muted)| if muted { ' ' } else { c }));
        let text = HARMLESS.replace_all(&open, |found: &regex::Captures| "_".repeat(found[0].chars().count()));
        if WITHDRAWN.is_match(&text) {
            return Vec::new();
        }
        let mut chars: Vec<char> = text.chars().collect();
        for rule in QUOTED_RULE.find_iter(&text) {
            let start = text[..rule.start()].chars().count();
            let at = start..start + rule.as_str().chars().count();
            muted[at.clone()].fill(true);
            chars[at].fill(' ');
            self.0 = rule.as_str().matches('"').count() % 2 == 1;
        }
        for range in unasserted_clauses(&chars) {
            muted[range].fill(true);
        }
        runs(sentence, &muted)
    }
}

fn unasserted_clauses(chars: &[char]) -> Vec<Range<usize>> {
    let mut muted = Vec::new();
    let (mut advising, mut lead_in) = (false, None);
    for Span { start, end } in clauses(&String::from_iter(chars)) {
        let clause = String::from_iter(&chars[start..end]);
        // In 未采取防止…的措施 and 应办票而未办 the modal is part of the fault.
        let free = |words: &Regex| {
            let found = words.find(&clause)?;
            let bound = NEGATED.is_match(&clause[..found.start()]) && !clause.starts_with("未经");
            (!bound && !CONTRAST.is_match(&clause[found.end()..])).then_some(found.start())
        };
        let rule = RULE_FOLLOWS.is_match(&clause) && !NEGATED.is_match(&clause);
        let overlooked = OVERLOOKED.is_match(&clause) && !NOTHING_WRONG.is_match(&clause);
        advising =
            rule || free(&ADVICE).is_some() || advising && !CONTRAST.is_match(&clause) && !FACT.is_match(&clause);
        if advising || !overlooked && RULED_OUT.find(&clause).is_some_and(|at| !CONTRAST.is_match(&clause[at.end()..]))
        {
            muted.push(lead_in.unwrap_or(start)..end);
        } else if let Some(at) = free(&PURPOSE) {
            muted.push(start + clause[..at].chars().count()..end);
        }
        lead_in = LEAD_IN.is_match(&clause).then(|| lead_in.unwrap_or(start));
    }
    muted
}

/// The stretches between muted characters, less any that hold no word.
fn runs(sentence: &[char], muted: &[bool]) -> Vec<Span> {
    let mut start = 0;
    let mut spans = Vec::new();
    for run in muted.chunk_by(|a, b| a == b) {
        let part = &sentence[start..start + run.len()];
        let words = part.iter().filter(|c| c.is_alphabetic()).count();
        if !run[0] && (words >= 3 || run.len() == sentence.len()) {
            let leading = part.iter().take_while(|c| c.is_whitespace() || ",、".contains(**c)).count();
            let trailing = part.iter().rev().take_while(|c| c.is_whitespace()).count();
            spans.push(Span::new(start + leading, start + run.len() - trailing));
        }
        start += run.len();
    }
    spans
}
