use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tailboard_ontology::{Ontology, parse_turtle, starter_graph};
use tailboard_text::Dictionary;

use super::Polarity::*;
use super::Status::*;
use super::*;

static SCOPE: LazyLock<Scope> =
    LazyLock::new(|| Scope::new(&Ontology::from_graph(&starter_graph()).unwrap().phrasebook).unwrap());

fn targets(text: &Folded) -> Vec<Target> {
    let verbs = ["戴", "佩戴", "验电", "挂", "接地", "停电", "不停电", "带电", "更换", "监护", "作业", "拆", "wearing"];
    let things = ["安全帽", "接地线", "工作票", "设备", "母线", "灭火器", "绝缘手套", "harness"];
    let words = Dictionary::new(verbs.map(|w| (w, true)).into_iter().chain(things.map(|w| (w, false)))).unwrap();
    words.find(text).iter().map(|hit| Target { span: hit.span, is_verb: *hit.value }).collect()
}

fn negated(text: &str) -> Vec<(&str, &str, Polarity)> {
    let folded = Folded::new(text);
    let targets = targets(&folded);
    let pairs = targets.iter().zip(SCOPE.negations(&folded, &targets));
    pairs.filter_map(|(target, n)| n.map(|n| (target.span.slice(text), n.cue.slice(text), n.polarity))).collect()
}

/// The status of the last `word` of a text.
fn status_by(scope: &Scope, word: &str, text: &str) -> Status {
    let folded = Folded::new(text);
    let targets = targets(&folded);
    scope.statuses(&folded, &targets)[targets.iter().rposition(|target| target.span.slice(text) == word).unwrap()]
}

fn stated(text: &str) -> Vec<&str> {
    SCOPE.asserted(text).iter().map(|span| span.slice(text)).collect()
}

#[test]
fn only_an_asserted_outage_is_an_outage() {
    let cases: [(Status, &[&str]); 6] = [
        (
            Asserted,
            &[
                "母线停电更换设备",
                "更换设备，需停电",
                "需要停电",
                "停电更换设备，防止触电",
                "停电作业存在触电风险",
                "是否停电：是",
                "去年投运的设备停电更换",
                "有限空间停电作业存在中毒风险",
                "宝应变电站母线停电",
                "停电作业，风险等级三级",
                "停电更换设备应验电",
                "可能下雨，母线停电",
                "预防性试验停电",
            ],
        ),
        (
            Negated,
            &[
                "未停电",
                "无需停电",
                "无法停电",
                "不具备110kV东郊变电站母线停电条件",
                "不涉及母线停电",
                "是否停电：否",
                "停电：无",
                "停电已取消",
                "取消母线停电",
            ],
        ),
        (
            Feared,
            &[
                "更换设备，存在停电风险",
                "防止停电",
                "避免10.5kV母线及所带设备停电",
                "有母线停电的可能",
                "停电风险高",
                "否则母线停电",
            ],
        ),
        (Advised, &["建议停电更换", "需申请母线停电", "严禁停电", "应停电处理"]),
        (Past, &["上次停电发现的缺陷", "曾停电更换", "原计划停电"]),
        (
            Doubtful,
            &[
                "可能停电",
                "视情况停电",
                "必要时，母线停电",
                "停电待定",
                "停电（视情况）",
                "是否停电",
                "不排除停电",
                "带电或停电更换",
                "视天气情况停电",
            ],
        ),
    ];
    let found = cases
        .iter()
        .flat_map(|(wanted, texts)| texts.iter().map(move |text| (text, wanted, status_by(&SCOPE, "停电", text))));
    assert_eq!(found.filter(|(_, wanted, found)| found != *wanted).collect::<Vec<_>>(), []);
}

#[test]
fn a_frame_ends_where_the_text_turns_to_what_is_done() {
    for text in
        ["为避免停电采用带电作业", "上次停电发现的缺陷带电处理", "建议停电但仍带电更换", "不具备停电条件，带电更换"]
    {
        assert_eq!(status_by(&SCOPE, "带电", text), Asserted, "{text}");
    }
}

#[test]
fn cues_are_data() {
    let scope = |cue: &str| {
        let turtle = format!("@prefix tb: <https://tailboard.example/ns#> . <c:1> a tb:Cue ; {cue} .");
        Scope::new(
            &Ontology::from_graph(&parse_turtle("test", &turtle).unwrap().into_iter().collect()).unwrap().phrasebook,
        )
    };
    let own = scope(r#"tb:role "scope-doubt" ; tb:words "兴许""#).unwrap();
    assert_eq!([status_by(&own, "停电", "兴许停电"), status_by(&SCOPE, "停电", "兴许停电")], [Doubtful, Asserted]);
    let error = scope(r#"tb:role "scope-doubt" ; tb:words "兴许" ; tb:direction "up""#).err().unwrap().to_string();
    assert!(error.contains("c:1") && error.contains("forward, backward, within"), "{error}");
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
    for text in ["未发现违章", "经现场检查，未发现违章行为。", "无", "暂无", "现场作业规范", "No violations found."]
    {
        assert!(SCOPE.is_all_clear(text), "{text}");
    }
    for text in ["", "无票作业", "未发现违章，但灭火器过期", "不合格"] {
        assert!(!SCOPE.is_all_clear(text), "{text}");
    }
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
fn the_fault_beside_a_rule_is_kept() {
    assert_eq!(stated("违反《安规》“严禁无票作业”的规定，未验电即挂地线。"), ["未验电即挂地线。"]);
    assert_eq!(stated("按规定应两人作业，他却独自登杆。"), ["他却独自登杆。"]);
    assert_eq!(stated("接引顺序错误，应先接中相。"), ["接引顺序错误，"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_gets_a_status_for_each_target_and_stretches_in_order(
        text in "(严禁|未|验电|停电|“|”|，|。|\n|：|否|待定|必要时|存在|风险|感应|𠮷|İ|Ⅲ|《安规》|规定| |must|防止|的){0,24}",
    ) {
        let folded = Folded::new(&text);
        let targets = targets(&folded);
        prop_assert_eq!(SCOPE.statuses(&folded, &targets).len(), targets.len());
        let mut end = 0;
        for stretch in SCOPE.asserted(&text) {
            prop_assert!(end <= stretch.start && !stretch.is_empty() && Span::of(&text).contains(stretch));
            end = stretch.end;
        }
    }
}
