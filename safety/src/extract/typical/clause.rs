//! The clauses of a description that report something found, without those that advise, ask or say all is well.

use std::sync::LazyLock;

use regex::Regex;
use tailboard_reader::{Scope, TermMention};
use tailboard_text::{Folded, Span, clauses};

use super::pattern;

/// Words from which on a clause prescribes, rules out or reports a remedy.
static NO_FINDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        "未发现|没有发现|没发现|不存在|不涉及|未出现|未发生|未造成|严禁|禁止|不得|不准|不允许|不应|不可[安使放用以]|杜绝|避免|以免|建议|必须|务必|确保|",
        "应(?:当|该|按|定期|保持|及时)|责令|立即|马上|现?[已己][经当现立]?[场即]?(?:整改|改[正善]|纠正|清理|更换|通知|安排|要求|督促|处理|制止)|",
        r"^(?:现场|并)?(?:要求|督促|提醒|防止|需|请|须|应[在将予立设有保配])|\b(?:must|shall|should)\b",
    ))
});

/// A whole clause that is a checklist's question or heading, or that says all is well.
static NO_FAULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        "是否|有无|[及和][^未无不没]*情况$|^(?:现场)?整改$|",
        "(?:未|无|没有?|不)(?:见|有|被|明显|任何)*(?:破损|损坏|磨损|断股|裂纹|故障|过期|超期|失效|老化|松动|脱落|锈蚀|缺失|遗漏|错误|异常|隐患)(?:现象|情况)?$|",
        "^[^未无不没非误错缺漏]*(?:完好|完善|齐全|正常|合格|规范|正确|到位|畅通|有效|良好|牢固|符合要求|符合规定)$|",
        "^[^未无不没非误错缺漏]*(?:正确|规范|按规定|按要求)[^未无不没但却]*$",
    ))
});

/// List marks: 1、 1. （1） ①. The dot of 0.6米 is none.
static LIST_MARK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:[①-⑳]|[(（][\d一二三四五六七八九十]{1,2}[)）]|\d{1,2}[、)）])\s*|^(\d{1,2}[.．]\s*)(?:\D|\d+\s*[kK千])",
    )
});

/// Who found it and how many there were.
static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:[经在]?(?:现场)?(?:检查|巡查)?[时中]?\s*发现|有?(?:部[分份]|个别|少[数量]|一些|[一两二三几多\d][个处台只具名盏块])的?|有些|有的|存在)*",
    )
});

/// A clause that may hold a fault.
pub(super) struct Clause<'a> {
    pub text: &'a str,
    pub folded: &'a Folded,
    /// Without its list mark and closing punctuation.
    pub span: Span,
    /// The part of it that states what was found.
    pub finding: Span,
    /// The terms of that part, but for those that a sign is quoted as saying.
    pub terms: Vec<TermMention<'a>>,
}

impl<'a> Clause<'a> {
    /// The reporting clauses of one sentence of `text`.
    pub fn all(
        scope: &Scope,
        text: &'a str,
        folded: &'a Folded,
        terms: &[TermMention<'a>],
        sentence: Span,
    ) -> Vec<Self> {
        let mut spans: Vec<Span> = Vec::new();
        for span in clauses(sentence.slice(text)).into_iter().map(|span| span.shifted(sentence.start)) {
            match spans.last_mut() {
                // 未挂“禁止合闸，有人工作”标示牌 is one clause.
                Some(last) if ends_in_quote(folded.slice(*last)) => last.end = span.end,
                _ => spans.push(span),
            }
        }
        spans.into_iter().filter_map(|span| Self::new(scope, text, folded, terms, span)).collect()
    }

    fn new(scope: &Scope, text: &'a str, folded: &'a Folded, terms: &[TermMention<'a>], whole: Span) -> Option<Self> {
        let words = whole.slice(text);
        let mark = LIST_MARK.captures(words).map_or("", |found| found.get(1).unwrap_or(found.get_match()).as_str());
        let kept = words.trim_end_matches(|c: char| c.is_whitespace() || "，,。.；;：:！!".contains(c));
        let span = Span::new(whole.start + chars(mark), whole.start + chars(kept));
        let own = Folded::new(span.slice(text));
        let words = own.as_str();
        if words.is_empty() || scope.is_all_clear(words) || NO_FAULT.is_match(words) {
            return None;
        }
        let names_a_sign = |after: &str| ["牌", "标志", "标识", "标语"].iter().any(|sign| after.contains(sign));
        let stop = NO_FINDING.find_iter(words).find(|found| {
            let on_a_sign = ["禁止", "严禁"].contains(&found.as_str()) && names_a_sign(&words[found.end()..]);
            !on_a_sign && !ends_in_quote(&words[..found.start()])
        });
        let finding = Span::new(span.start, stop.map_or(span.end, |found| span.start + own.span(found.range()).start));
        let is_quoted = |at: usize| {
            names_a_sign(folded.slice(Span::new(at, span.end)))
                && opens_a_legend(folded.slice(Span::new(span.start, at)))
        };
        let terms = terms.iter().filter(|found| finding.contains(found.span) && !is_quoted(found.span.start));
        (!finding.is_empty()).then(|| Self { text, folded, span, finding, terms: terms.copied().collect() })
    }

    /// The folded words between two offsets.
    pub fn words(&self, start: usize, end: usize) -> &'a str {
        self.folded.slice(Span::new(start, end))
    }

    /// Whether the word at this offset continues a list.
    pub fn is_listed(&self, at: usize) -> bool {
        self.words(self.span.start, at).ends_with(['、', '和', '及', '或'])
    }

    /// The finding without what stands around it and says nothing of the behaviour.
    pub fn core(&self) -> Span {
        let words = self.finding.slice(self.text);
        let filler = FILLER.find(words).map_or("", |found| found.as_str());
        let kept = words.trim_end().trim_end_matches("现象").trim_end_matches(['的', '等', '了']);
        Span::new(self.finding.start + chars(filler), self.finding.start + chars(kept))
    }

    /// That core with each term under its preferred name, so that findings which differ only in synonyms agree.
    pub fn key(&self) -> String {
        let core = self.core();
        let (mut key, mut at) = (String::new(), core.start);
        for found in self.terms.iter().filter(|found| core.contains(found.span)) {
            key.push_str(self.words(at, found.span.start));
            key.push_str(self.name(found));
            at = found.span.end;
        }
        key + self.words(at, core.end)
    }

    /// A term's preferred Chinese name. A general term's synonyms are too far apart to stand for each other.
    pub fn name(&self, found: &TermMention<'a>) -> &'a str {
        let words = self.folded.slice(found.span);
        if found.term.general || words.is_ascii() && words.len() > 3 { words } else { &found.term.label.zh }
    }
}

/// Whether what follows these words is written on a sign.
fn opens_a_legend(folded: &str) -> bool {
    ends_in_quote(folded) || ["禁止", "严禁", "当心", "小心"].iter().any(|word| folded.ends_with(word))
}

fn ends_in_quote(folded: &str) -> bool {
    folded.matches('"').count() % 2 == 1
}

fn chars(text: &str) -> usize {
    text.chars().count()
}
