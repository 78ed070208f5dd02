//! The differences that no merge may cross, however alike two spellings are.

use std::sync::LazyLock;

use regex::Regex;
use tailboard_text::{Folded, Voltage, numeral, voltages};

/// Characters and words that turn a name into its opposite or its counterpart.
const OPPOSITES: &str = "合/分 合/拉 合/断 合/跳 开/关 开/闭 投/退 装/拆 装/卸 挂/拆 挂/摘 接/拆 接/断 停/送 停/带 停/复 停/启 充/放 \
                         升/降 紧/松 锁/解 正/负 高/低 高/中 中/低 交/直 上/下 左/右 前/后 内/外 进/出 入/出 主/备 主/副 动/静 有/无 \
                         过/欠 流/压 甲/乙 open/close on/off high/low upper/lower left/right front/rear inlet/outlet in/out";

/// What a spelling says that a merge must keep.
#[derive(Clone, Debug)]
pub(super) struct Meaning {
    entity_types: Vec<String>,
    negations: usize,
    /// For each pair of opposites, whether the spelling has its first and its second.
    sides: Vec<[bool; 2]>,
    voltages: Vec<[Option<Voltage>; 2]>,
    numbers: Vec<String>,
}

impl Meaning {
    /// `entity_types` are those that the spelling is read as, in any kind of record.
    pub fn of(spelling: &str, entity_types: Vec<String>) -> Self {
        static NEGATION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"[未没不无非漏错误禁勿]|\b(?:no|not|non|un|de-|dis|without)").expect("a fixed pattern")
        });
        static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
            let counted = "[一二三四五六七八九十两]+|单|双|[0-9]+";
            Regex::new(&format!("{counted}|(?-u:\\b)(?:[ivx]+|[abcn])(?-u:\\b)")).expect("a fixed pattern")
        });
        let folded = Folded::new(spelling);
        let (text, stated) = (folded.as_str(), voltages(&folded));
        let has = |side: &str| {
            if side.is_ascii() { text.split([' ', '-']).any(|word| word == side) } else { text.contains(side) }
        };
        let pairs = OPPOSITES.split_whitespace().filter_map(|pair| pair.split_once('/'));
        let numbers =
            NUMBER.find_iter(text).filter(|found| !stated.iter().any(|v| v.span.overlaps(folded.span(found.range()))));
        Self {
            entity_types,
            negations: NEGATION.find_iter(text).count(),
            sides: pairs.map(|(first, second)| [has(first), has(second)]).collect(),
            voltages: stated.iter().map(|voltage| [voltage.range.min, voltage.range.max]).collect(),
            numbers: numbers
                .map(|n| numeral(n.as_str()).map_or_else(|| n.as_str().to_owned(), |n| n.to_string()))
                .collect(),
        }
    }

    /// What a merge with `other` would cross, if anything.
    pub fn conflict(&self, other: &Self) -> Option<&'static str> {
        let opposed =
            |(own, others): (&[bool; 2], &[bool; 2])| own[0] != others[0] && own[1] != others[1] && own[0] != own[1];
        if !self.entity_types.iter().any(|name| other.entity_types.contains(name)) {
            Some("type")
        } else if self.negations != other.negations || self.sides.iter().zip(&other.sides).any(opposed) {
            Some("polarity")
        } else if self.voltages != other.voltages {
            Some("voltage")
        } else {
            (self.numbers != other.numbers).then_some("number")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merges_never_cross_polarity_voltage_or_number() {
        let cases = [
            ("师机", "司机", None),
            ("遮拦", "遮栏", None),
            ("二号主变", "2号主变", None),
            ("10千伏线路", "10kV线路", None),
            ("合闸", "分闸", Some("polarity")),
            ("不停电", "停电", Some("polarity")),
            ("电流互感器", "电压互感器", Some("polarity")),
            ("left valve", "right valve", Some("polarity")),
            ("10kV线路", "110kV线路", Some("voltage")),
            ("1号主变", "2号主变", Some("number")),
            ("第一种工作票", "第二种工作票", Some("number")),
            ("Ⅰ段母线", "Ⅱ段母线", Some("number")),
            ("A相套管", "B相套管", Some("number")),
        ];
        let object = |spelling| Meaning::of(spelling, vec!["Object".into()]);
        for (a, b, crossed) in cases {
            assert_eq!((object(a).conflict(&object(b)), object(b).conflict(&object(a))), (crossed, crossed), "{a} {b}");
        }
        assert_eq!(object("接地").conflict(&Meaning::of("接地", vec!["Action".into()])), Some("type"));
    }
}
