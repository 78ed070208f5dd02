use std::sync::{Arc, LazyLock};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tailboard_ontology::{Ontology, starter_graph};

use super::*;

static READER: LazyLock<Reader> =
    LazyLock::new(|| Reader::new(Arc::new(Ontology::from_graph(&starter_graph()).unwrap())).unwrap());

fn stated(text: &str) -> Vec<&str> {
    READER.outline(text).iter().flat_map(|sentence| &sentence.statements).map(|span| span.slice(text)).collect()
}

#[test]
fn sections_follow_their_headings() {
    let text = "某事故\r\n一、事故经过\r\n他登杆。\r\n二、原因分析\r\n（一）直接原因：未验电。\r\n管理原因\r\n1.防范措施不到位。\r\n\
                三、事故教训与防范措施\r\n（一）整治无票作业\r\n四、其他情况\r\n现场无人监护。";
    let found: Vec<_> = READER.outline(text).iter().map(|s| (s.span.slice(text), s.section)).collect();
    assert_eq!(
        found,
        [
            ("某事故", Section::Title),
            ("他登杆。", Section::Course),
            ("未验电。", Section::DirectCauses),
            ("1.防范措施不到位。", Section::ManagementCauses),
            ("（一）整治无票作业", Section::Measures),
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
fn a_masked_name_after_a_heading_stays_whole() {
    assert_eq!(stated("直接原因：*某未验电。"), ["*某未验电。"]);
}

fn parts(text: &str) -> Vec<(Option<&str>, &str)> {
    READER.cases(text).iter().map(|case| (case.title.map(|title| title.slice(text)), case.span.slice(text))).collect()
}

#[test]
fn numbered_cases_part_from_the_contents_and_preface() {
    let text = "案例汇编\n本书供学习。\n案例一 触电 1\n案例二 坠落 3\n\n案例一 触电\n他未验电。\r\n【案例2】坠落\n他未系安全带。\n";
    assert_eq!(
        parts(text),
        [(Some("案例一 触电"), "案例一 触电\n他未验电。"), (Some("【案例2】坠落"), "【案例2】坠落\n他未系安全带。")]
    );
}

#[test]
fn sections_that_start_over_open_a_case() {
    let one = "甲站触电事故\n一、事故概况\n一人死亡。\n二、事故经过\n他登杆。\n三、事故原因\n未验电。";
    let two = "乙线倒杆事故\n事故经过：杆倒了。\n防范措施：先查杆根。";
    assert_eq!(parts(&format!("{one}\n\n{two}")), [(Some("甲站触电事故"), one), (Some("乙线倒杆事故"), two)]);
    assert_eq!(parts(one), [(Some("甲站触电事故"), one)]);
    assert_eq!(parts(" 他未验电。\n"), [(None, "他未验电。")]);
    assert!(READER.cases(" \n").is_empty());
}

/// Laid out as a government's investigation report is.
const INVESTIGATION: &str = "青岚送变电公司“8·14”一般事故调查报告
调查组于2024年8月20日成立。
一、事故基本情况
（一）承包单位资质情况
该公司2009年3月2日成立，具备输变电施工资质。
（二）事故类别
坍塌。
二、事故经过及救援情况
（一）事故经过
8月12日进场。14日9时，铁塔突然倾覆，线路跳闸。
（二）应急物资调运和救援情况
消防队带装备赶到。
三、事故原因和性质
（一）直接原因
1.人的原因
（1）未设临时拉线。
（二）间接原因
1.未制定安全措施。
2.石桥镇人民政府。
（1）隐患排查不到位。
3.青岚送变电公司未向应急管理局报告事故。
四、对有关人员的处理建议
（一）建议给予处分的人员（1人）
王某，负责安全教育培训工作。未按规定要求，组织技术交底，对事故负有责任。
五、预防同类事故的措施
（一）应急救援
补上安全教育不到位的短板。";

#[test]
fn an_investigation_report_is_one_accident_in_its_sections() {
    assert_eq!(READER.cases(INVESTIGATION).len(), 1);
    let opening = |sentence: &Sentence| String::from_iter(sentence.span.slice(INVESTIGATION).chars().take(3));
    let found: Vec<_> =
        READER.outline(INVESTIGATION).iter().map(|s| format!("{} {}", opening(s), s.section.name())).collect();
    assert_eq!(
        found.join(", "),
        "青岚送 title, 调查组 other, 该公司 overview, 坍塌。 nature, 8月1 course, 14日 course, 消防队 rescue, （1） direct-causes, \
         1.未 indirect-causes, 2.石 indirect-causes, （1） indirect-causes, 3.青 indirect-causes, 王某， responsibility, \
         未按规 responsibility, 补上安 measures"
    );
}

#[test]
fn a_contents_page_or_an_appendix_is_no_second_accident() {
    let report = "一、事故经过\n他登杆。\n二、事故原因\n未验电。\n";
    for text in [
        format!("目录\n一、事故经过\n二、事故原因\n现将调查结果报告如下。\n{report}"),
        format!("{report}附件\n一、单位基本情况\n该公司有员工十人。"),
        format!("事故原因：未验电。\n{report}"),
        format!("{report}三、调查经过\n调查组询问了三人。"),
    ] {
        assert_eq!(READER.cases(&text).len(), 1, "{text}");
    }
}

#[test]
fn a_sentence_may_say_which_kind_of_cause_it_gives() {
    let outline = READER.outline("他登杆。他未验电，是造成事故的直接原因。无人监护是间接原因。");
    let sections: Vec<_> = outline.iter().map(|sentence| sentence.section).collect();
    assert_eq!(sections, [Section::Other, Section::DirectCauses, Section::IndirectCauses]);
}

#[test]
fn an_item_with_an_empty_box_is_not_stated() {
    assert_eq!(stated("原因：☐无票作业 ☑无人监护 □违章指挥。"), ["☑无人监护"]);
    assert_eq!(stated("无票作业☐ 无人监护☑ 违章指挥☐"), ["无人监护☑"]);
    assert_eq!(stated("☐无票作业，无人监护。"), [""; 0]);
}

fn causes(text: &str) -> Vec<String> {
    static FAILINGS: LazyLock<Failings> = LazyLock::new(|| Failings::new(READER.ontology()).unwrap());
    let passages = FAILINGS.passages(text, &READER.outline(text));
    let iris = passages.iter().flat_map(|passage| FAILINGS.causes(&READER.scope, passage));
    iris.map(|iri| READER.ontology().taxonomy.get(iri).unwrap().code.clone()).collect()
}

#[test]
fn a_safeguard_is_a_cause_only_where_it_is_found_wanting() {
    for text in ["当天没有组织任何形式的交底。", "交底工作明显流于形式。", "未按公司的规定，在开工前交底。"]
    {
        assert_eq!(causes(text), ["C101"], "{text}");
    }
    for text in ["开工前进行了交底。", "他没有吃早饭，参加了交底。", "车辆未到导致交底推迟。", "应避免交底流于形式。"]
    {
        assert_eq!(causes(text), [""; 0], "{text}");
    }
}

#[test]
fn an_authority_s_failings_are_not_the_employer_s() {
    assert_eq!(causes(INVESTIGATION), ["A2-T18", "C1-T01", "O4-T01", "S3-T04", "C101"]);
}

fn facts(text: &str) -> (Option<String>, Option<String>) {
    let finder = FactFinder::new(READER.ontology()).unwrap();
    let outline = READER.outline(text);
    let kind = finder.accident_type(&READER, "", text, &outline);
    (finder.day("", text, &outline).map(|day| day.to_string()), kind.map(|term| term.label.zh.clone()))
}

#[test]
fn the_day_is_the_accident_s_and_not_the_first_that_is_named() {
    let day = |text: &str| facts(text).0;
    assert_eq!(day(INVESTIGATION).unwrap(), "2024-08-14");
    assert_eq!(day(&INVESTIGATION.replace("“8·14”", "")).unwrap(), "2024-08-14");
    assert_eq!(day("2023年12月30日开工。次日他不慎坠落。").unwrap(), "2023-12-31");
    assert_eq!(day("2023年12月30日开工。1月2日他不慎坠落。").unwrap(), "2024-01-02");
    assert_eq!(day("0.4kV线路1.5米处触电事故\n2022-03-04，他登杆。").unwrap(), "2022-03-04");
    assert_eq!(day("某年3月4日他不慎坠落。本文写于2020年1月1日。"), None);
}

#[test]
fn types_are_the_national_standard_s() {
    let kind = |text: &str| facts(text).1.unwrap();
    assert_eq!(kind("某线倒塔事故\n两人随塔坠落。"), "坍塌");
    assert_eq!(kind("铁塔向东倾覆，线路跳闸，重合后再次跳闸。"), "坍塌");
    assert_eq!(kind("他被电弧灼伤。"), "触电");
    assert_eq!(kind("值班员带地线合闸，开关跳闸。"), "误操作");
    assert_eq!(kind("主变跳闸。"), "跳闸");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn statements_lie_in_order_within_their_sentences(
        text in "(严禁|未验电|“|”|，|。|\n|防范措施|事故原因|：|一、|𠮷|İ|《安规》|规定| |must|防止|案例1){0,24}",
    ) {
        let mut end = 0;
        for sentence in READER.outline(&text) {
            for statement in sentence.statements {
                prop_assert!(end <= statement.start && !statement.is_empty() && sentence.span.contains(statement));
                end = statement.end;
            }
        }
        prop_assert!(READER.cases(&text).iter().all(|case| Span::of(&text).contains(case.span)));
    }
}
