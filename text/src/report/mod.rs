//! The structure of accident reports: their sections, what they assert, and the cases of a compilation.

mod assertion;
mod compilation;
mod heading;

pub use assertion::denies;
pub use compilation::{Case, cases};
pub use heading::Section;

use crate::{Span, fold_char, sentences};

/// A sentence of a report.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Sentence {
    /// Without any heading that opens it.
    pub span: Span,
    pub section: Section,
    /// The stretches that say what happened. Advice, quoted rules and what was ruled out lie outside them.
    pub statements: Vec<Span>,
}

/// The sentences of a report in order, less its headings.
pub fn outline(text: &str) -> Vec<Sentence> {
    let chars: Vec<char> = text.chars().map(fold_char).collect();
    let mut sections = heading::Sections::default();
    let mut outline = Vec::new();
    let mut quoting = assertion::Quoting::default();
    for mut span in sentences(text) {
        let opens_line = chars[..span.start].iter().rev().take_while(|c| c.is_whitespace()).any(|&c| c == '\n');
        span.start += sections.enter(&String::from_iter(&chars[span.start..span.end]));
        let sentence = &chars[span.start..span.end];
        if !sentence.iter().any(|c| c.is_alphabetic()) {
            continue;
        }
        let section = sections.current();
        let asserted = quoting.asserted(sentence, opens_line);
        let statements = asserted.into_iter().filter(|_| section.tells_facts()).map(|part| part.shifted(span.start));
        outline.push(Sentence { span, section, statements: statements.collect() });
    }
    outline
}

/// Every stretch of a report that may be evidence of a cause.
pub fn statements(text: &str) -> Vec<Span> {
    outline(text).into_iter().flat_map(|sentence| sentence.statements).collect()
}

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a fixed pattern")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn stated(text: &str) -> Vec<&str> {
        statements(text).iter().map(|span| span.slice(text)).collect()
    }

    #[test]
    fn sections_follow_their_headings() {
        let text = "某事故\r\n一、事故经过\r\n他登杆。\r\n二、原因分析\r\n（一）直接原因：未验电。\r\n管理原因\r\n1.防范措施不到位。\r\n\
                    三、事故教训与防范措施\r\n（一）整治无票作业\r\n四、其他情况\r\n现场无人监护。";
        let found: Vec<_> = outline(text).iter().map(|s| (s.span.slice(text), s.section)).collect();
        assert_eq!(
            found,
            [
                ("某事故", Section::Other),
                ("他登杆。", Section::Course),
                ("未验电。", Section::DirectCauses),
                ("1.防范措施不到位。", Section::ManagementCauses),
                ("（一）整治无票作业", Section::Measures),
                ("四、其他情况", Section::Other),
                ("现场无人监护。", Section::Other),
            ]
        );
    }

    #[test]
    fn nothing_under_measures_is_stated() {
        for heading in [
            "\n三、防范措施\n",
            "防范措施：",
            "\n【整改建议】",
            "\n## 4. 防止对策\n",
            "五、事故防范和整改措施 ",
            "\n相关规定\n",
        ] {
            assert_eq!(
                stated(&format!("他未验电。{heading}1.整治无票作业。\n2.查处无人监护。")),
                ["他未验电。"],
                "{heading}"
            );
        }
        assert_eq!(stated("He fell.\nRecommendations:\nStop work without a permit."), ["He fell."]);
    }

    #[test]
    fn advice_rules_and_what_was_ruled_out_are_not_stated() {
        for text in [
            "严禁无票作业、无人监护。",
            "各单位要严格执行两票三制，整治违章指挥。",
            "为防止反送电，应断开用户侧开关。",
            "发现无人监护的，一律停工。",
            "《安规》第4.2条规定：“高处作业应系安全带。未系安全带者，停止作业。”",
            "规程规定，无票作业属于严重违章。",
            "未发现违章",
            "经查，不存在无票作业问题。",
            "血液检测排除了酒后作业的可能。",
            "起初怀疑是小动物所致，后经查证予以否定。",
            "事故与恶劣天气无关。",
            "Crews must never work without a permit.",
            "There was no evidence that he was intoxicated.",
        ] {
            assert_eq!(stated(text), [""; 0], "{text}");
        }
    }

    #[test]
    fn faults_that_sound_like_advice_are_stated() {
        for text in [
            "未悬挂“禁止合闸，有人工作”标示牌。",
            "未采取防止反送电的措施。",
            "应急预案缺失，感应电未防范。",
            "主要原因是定值不准确。",
            "应办票而未办。",
            "未见对外来人员的培训记录。",
            "他排除故障时未停电。",
            "巡视中未发现绝缘子已有裂纹。",
            "要下井救人时才发现没有呼吸器。",
            "There was no guardrail to prevent a fall.",
        ] {
            assert_eq!(stated(text), [text]);
        }
    }

    #[test]
    fn a_masked_name_after_a_heading_stays_whole() {
        assert_eq!(stated("直接原因：*某未验电。"), ["*某未验电。"]);
    }

    #[test]
    fn the_fault_beside_a_rule_is_kept() {
        assert_eq!(stated("违反《安规》“严禁无票作业”的规定，未验电即挂地线。"), ["未验电即挂地线。"]);
        assert_eq!(stated("按规定应两人作业，他却独自登杆。"), ["他却独自登杆。"]);
        assert_eq!(stated("接引顺序错误，应先接中相。"), ["接引顺序错误，"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn statements_lie_in_order_within_their_sentences(
            text in "(严禁|未验电|“|”|，|。|\n|防范措施|事故原因|：|一、|𠮷|İ|《安规》|规定| |must|防止|案例1){0,24}",
        ) {
            let mut end = 0;
            for sentence in outline(&text) {
                for statement in sentence.statements {
                    prop_assert!(end <= statement.start && !statement.is_empty() && sentence.span.contains(statement));
                    end = statement.end;
                }
            }
            prop_assert!(cases(&text).iter().all(|case| Span::of(&text).contains(case.span)));
        }
    }
}
