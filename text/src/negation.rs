//! Which words a cue such as 未 or 不规范 turns into a fault.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::{Dictionary, Folded, Span, fold};

/// What a cue says of the word that it governs.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Polarity {
    /// Not done or not there: 未, 没有, 无, 漏.
    Omitted,
    /// Done badly or in a bad state: 错, 不规范, 破损.
    Wrong,
    /// Told not to: 严禁, 不得. It says nothing of what happened.
    Forbidden,
}

/// A cue and its meaning.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Negation {
    pub cue: Span,
    pub polarity: Polarity,
}

/// A word that a cue could govern.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub span: Span,
    /// An action or a working mode, as opposed to a thing.
    pub is_verb: bool,
}

#[derive(Clone, Copy)]
enum Cue {
    /// Governs the next verb or, failing one, the nearest thing.
    Adverb(Polarity),
    /// Governs the next word of any sort: 无工作票.
    Absence,
    /// Governs the word that it touches: 漏拆, 接错.
    Affix(Polarity),
    /// Governs the word before it, or else the one after: 佩戴不规范, 破损的绝缘手套.
    State(Polarity),
    /// An ordinary word that merely holds a cue.
    Shield,
}

static CUES: LazyLock<Dictionary<Cue>> = LazyLock::new(|| {
    use Polarity::{Forbidden, Omitted, Wrong};
    let lists = [
        (
            Cue::Adverb(Omitted),
            "未|没|没有|不|未经|未能|无需|无须|不需|忘记|忘了|无人|非|not|never|failed to|didn't|wasn't|weren't",
        ),
        (Cue::Absence, "无|缺|缺少|缺乏|no|without|lack of|missing"),
        (Cue::Adverb(Wrong), "未正确|没有正确|未规范|improperly|incorrectly"),
        (Cue::Adverb(Forbidden), "严禁|禁止|不得|不准|不允许|不应|must not|shall not"),
        (Cue::Affix(Omitted), "漏"),
        (Cue::Affix(Wrong), "错|误"),
        (Cue::State(Omitted), "缺失|遗漏|丢失"),
        (
            Cue::State(Wrong),
            "不规范|不正确|不到位|不当|不全|不齐全|不合格|不牢|不牢固|不足|不符|不清|不良|不严|不完整|不完善|不够|不力|错误|有误|\
             破损|损坏|过期|超期|失效|老化|松动|脱落|锈蚀|damaged|defective|expired|broken|inadequate",
        ),
        (
            Cue::Shield,
            "不同|不断|不慎|不幸|不久|不仅|不但|不过|不少|不小心|不锈钢|不间断|不平衡|不一致|无论|无线|无功|无关|无效|无人机|未来|\
             淹没|沉没|非常|除非|非电量|漏电|漏油|漏水|漏气|泄漏|渗漏|缺陷|消缺|缺口|缺相|误差|防误|错开|no.|not only",
        ),
    ];
    Dictionary::new(lists.into_iter().flat_map(|(cue, words)| words.split('|').map(move |word| (word, cue))))
        .expect("a short fixed list")
});

/// What ends a cue's reach: punctuation, and the words that turn to what was done instead (未验电即挂地线).
static BARRIER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[,.;:!?。\n]|[就即便而但却仍时后]|导致|造成|致使|擅自|直接|情况下|\b(?:but|when|while|before|after|because)\b")
        .expect("a fixed pattern")
});

/// The negation of each target, in the targets' order. `targets` are sorted by start.
pub fn negations(text: &Folded, targets: &[Target]) -> Vec<Option<Negation>> {
    let mut found = vec![None; targets.len()];
    for hit in CUES.find(text) {
        let next = targets.partition_point(|target| target.span.start < hit.span.end);
        // A cue inside a term belongs to the term: 不停电.
        if targets[..next].iter().rev().take(4).any(|target| target.span.overlaps(hit.span)) {
            continue;
        }
        let scope = Scope { text, targets, cue: hit.span, next };
        let (governed, polarity) = match *hit.value {
            Cue::Adverb(polarity) => {
                let verb = scope.following().find(|&at| targets[at].is_verb && !scope.is_main_verb(at));
                let thing = || scope.following().find(|&at| !targets[at].is_verb);
                (verb.or_else(thing).or_else(|| scope.preceding(2).filter(|&at| !targets[at].is_verb)), polarity)
            }
            Cue::Absence => {
                (scope.following().next().filter(|&at| scope.gap(at).chars().count() <= 4), Polarity::Omitted)
            }
            Cue::Affix(polarity) => (
                scope.following().next().filter(|&at| scope.gap(at).is_empty()).or_else(|| scope.preceding(0)),
                polarity,
            ),
            Cue::State(polarity) => {
                let qualified = scope.following().next().filter(|&at| matches!(scope.gap(at), "的" | " "));
                (qualified.or_else(|| scope.preceding(6)).or_else(|| scope.following().next()), polarity)
            }
            Cue::Shield => continue,
        };
        let mut governed = governed;
        while let Some(at) = governed {
            found[at].get_or_insert(Negation { cue: hit.span, polarity });
            governed = scope.listed_after(at).filter(|_| at >= next);
        }
    }
    found
}

/// The targets around one cue.
struct Scope<'a> {
    text: &'a Folded,
    targets: &'a [Target],
    cue: Span,
    /// The first target after the cue.
    next: usize,
}

impl Scope<'_> {
    /// In bytes: twelve Chinese characters, or about six English words.
    const REACH: usize = 36;

    fn between(&self, start: usize, end: usize) -> &str {
        self.text.slice(Span::new(start, end))
    }

    fn gap(&self, at: usize) -> &str {
        self.between(self.cue.end, self.targets[at].span.start)
    }

    /// The words just ahead of a target, back to the cue or the target before it.
    fn lead_in(&self, at: usize) -> &str {
        let start = if at == self.next { self.cue.end } else { self.targets[at - 1].span.end };
        self.between(start, self.targets[at].span.start)
    }

    fn following(&self) -> impl Iterator<Item = usize> {
        (self.next..self.targets.len())
            .take_while(|&at| self.gap(at).len() <= Self::REACH && !is_barrier(self.lead_in(at)))
    }

    /// In 未穿戴绝缘手套验电 with 穿戴 unknown, the cue is spent before 验电; in 未对设备验电 it is not.
    fn is_main_verb(&self, at: usize) -> bool {
        at > self.next
            && !["对", "将", "把", "在", "按", "向", "与", "给", "经"]
                .iter()
                .any(|word| self.between(self.cue.start, self.targets[at].span.start).contains(word))
    }

    /// The target before the cue, if at most `slack` characters lie between.
    fn preceding(&self, slack: usize) -> Option<usize> {
        self.next.checked_sub(1).filter(|&at| {
            let gap = self.between(self.targets[at].span.end, self.cue.start);
            gap.chars().count() <= slack && !is_barrier(gap)
        })
    }

    /// The next item of a list, which shares the cue: 未验电、接地.
    fn listed_after(&self, at: usize) -> Option<usize> {
        let (this, next) = (self.targets[at], self.targets.get(at + 1)?);
        let joint = self.between(this.span.end, next.span.start).trim();
        (this.is_verb == next.is_verb && ["、", "和", "及", "或", "or", "nor"].contains(&joint)).then_some(at + 1)
    }
}

fn is_barrier(gap: &str) -> bool {
    BARRIER.is_match(&gap.replace("及时", "").replace("按时", "").replace("立即", ""))
}

/// Whether the whole text only says that nothing was found: 未发现违章, 无, 现场检查正常.
pub fn is_all_clear(text: &str) -> bool {
    static ALL_CLEAR: LazyLock<Regex> = LazyLock::new(|| {
        let opening = "(?:经|本次|现场|作业|检查|巡查|督查|巡视|[,:])*";
        let nothing = "(?:暂时?|均)?(?:未发现|没有发现|未见|不存在|没有|无)(?:有|任何|明显|安全)*(?:违章|违规|问题|隐患|异常)(?:行为|现象|情况)?";
        let english = "none|no (?:violations?|findings?|issues?)(?: (?:were |was )?(?:found|observed))?";
        Regex::new(&format!(
            "^(?:{opening}(?:{nothing}|无|(?:一切|情况)?正常|符合要求|合格)[,.。!]?)+$|^(?:{english})\\.?$"
        ))
        .expect("a fixed pattern")
    });
    ALL_CLEAR.is_match(&fold(text))
}

#[cfg(test)]
mod tests {
    use super::Polarity::*;
    use super::*;

    fn negated(text: &str) -> Vec<(&str, &str, Polarity)> {
        let verbs = ["戴", "佩戴", "验电", "挂", "接地", "停电", "不停电", "更换", "监护", "作业", "拆", "wearing"];
        let things = ["安全帽", "接地线", "工作票", "设备", "灭火器", "绝缘手套", "harness"];
        let words = Dictionary::new(verbs.map(|w| (w, true)).into_iter().chain(things.map(|w| (w, false)))).unwrap();
        let folded = Folded::new(text);
        let targets: Vec<_> =
            words.find(&folded).iter().map(|hit| Target { span: hit.span, is_verb: *hit.value }).collect();
        let pairs = targets.iter().zip(negations(&folded, &targets));
        pairs.filter_map(|(target, n)| n.map(|n| (target.span.slice(text), n.cue.slice(text), n.polarity))).collect()
    }

    #[test]
    fn a_cue_governs_its_verb_only() {
        assert_eq!(negated("工作班人员没有戴安全帽"), [("戴", "没有", Omitted)]);
        assert_eq!(negated("未验电即挂接地线"), [("验电", "未", Omitted)]);
        assert_eq!(negated("未及时对设备进行验电"), [("验电", "未", Omitted)]);
        assert_eq!(negated("未停电更换设备"), [("停电", "未", Omitted)]);
        assert_eq!(negated("未准备绝缘手套验电"), [("绝缘手套", "未", Omitted)]);
        assert_eq!(negated("he was not wearing a harness"), [("wearing", "not", Omitted)]);
    }

    #[test]
    fn a_list_shares_its_cue() {
        assert_eq!(negated("未验电、接地就作业"), [("验电", "未", Omitted), ("接地", "未", Omitted)]);
    }

    #[test]
    fn things_can_be_absent_or_faulty() {
        assert_eq!(negated("无工作票作业"), [("工作票", "无", Omitted)]);
        assert_eq!(negated("灭火器已过期"), [("灭火器", "过期", Wrong)]);
        assert_eq!(negated("戴破损的绝缘手套"), [("绝缘手套", "破损", Wrong)]);
        assert_eq!(negated("安全帽佩戴不规范"), [("佩戴", "不规范", Wrong)]);
        assert_eq!(negated("漏拆接地线"), [("拆", "漏", Omitted)]);
    }

    #[test]
    fn ordinary_words_are_not_cues() {
        assert_eq!(negated("不停电更换设备，不慎挂错位置。漏电设备"), [("挂", "错", Wrong)]);
        assert_eq!(negated("严禁作业"), [("作业", "严禁", Forbidden)]);
    }

    #[test]
    fn recognises_an_all_clear() {
        for text in ["未发现违章", "经现场检查，未发现违章行为。", "无", "No violations found."] {
            assert!(is_all_clear(text), "{text}");
        }
        for text in ["", "无票作业", "未发现违章，但灭火器过期", "不合格"] {
            assert!(!is_all_clear(text), "{text}");
        }
    }
}
