//! Questions about a small synthetic ledger, whose figures can be counted by eye.

use jiff::civil::date;
use tailboard_ingest::Source;
use tailboard_text::Silent;

use crate::ask::inquiry::Table;
use crate::ask::{Asking, Reply, ask};
use crate::import::{KnowledgeKind, import_knowledge};
use crate::testing::{TestWorkspace, admin};

fn reply(test: &TestWorkspace, text: &str, earlier: Option<&serde_json::Value>) -> Reply {
    let asking = Asking { today: Some(date(2027, 1, 8)), ..Asking::new(text) };
    ask(&test.read(), &asking.with_inquiry(earlier.cloned()).unwrap(), &Silent).unwrap()
}

#[test]
fn questions_are_answered_with_their_figures() {
    let test = TestWorkspace::with_ledger();
    let mut faults = Vec::new();
    for (text, wanted) in [
        ("一共有多少条违章", "违章 10 条"),
        ("上个月查到几条", "2026年12月：共有违章 3 条"),
        ("去年里有几条违章", "2026年：共有违章 9 条"),
        ("1月份有几条违章", "2026年1月：共有违章 1 条"),
        ("甲木去年被扣了多少分", "扣分合计 18（"),
        ("乙禾一共被罚了多少钱", "合计 2200（"),
        ("严重违章平均扣几分", "平均扣分 8（"),
        ("最高的一笔罚款是多少", " 2000（"),
        ("一、二类严重违章有几条", "违章 3 条"),
        ("二类及以上的违章有多少", "违章 3 条"),
        ("扣4分以上的有多少条", "违章 4 条"),
        ("罚款在200到500元之间的有几条", "违章 4 条"),
        ("最近三个月（10到12月）有几条违章", "2026-10-01 至 2026-12-31：共有违章 5 条"),
        ("没罚款的有多少条", "违章 3 条"),
        ("下雨天查到几次违章", "违章 3 条"),
        ("没有停工的严重违章有几条", "违章 1 条"),
        ("除了松风局和梅岭局，其他局有多少条", "违章 3 条"),
        ("松风局有多少违章，其他局呢", "松风供电局（6 条）、竹溪供电局（3 条）、梅岭供电局（1 条）"),
        ("线路班和其他班组各扣了多少分", "检修二班（24）、线路班（11）、检修一班（4）"),
        ("外包单位有多少条违章", "外单位：共有违章 7 条"),
        ("哪个局违章次数最多", "松风供电局（6 条）"),
        ("哪家外包单位扣分最多", "乙禾建设有限公司（18）、甲木电力工程有限公司（18）"),
        ("哪个班组严重违章最少", "检修一班（0 条）"),
        ("哪些班组没有严重违章", "1 个：检修一班"),
        ("累计扣分超过15分的班组有哪些", "1 个：检修二班（24）"),
        ("一般违章有多少", "违章 6 条"),
        ("涉及几个班组", "班组数 3（"),
        ("分班组统计扣分", "检修二班（24）、线路班（11）、检修一班（4）"),
        ("一季度和二季度各有多少条违章", "03-31（2 条）、2026-04-01 至 2026-06-30（2 条）"),
        ("去年12月违章同比怎么样", "2026年12月（3 条）、2025年12月（1 条）"),
        ("松风局的违章里严重违章占多少", "2 条，在 6 条中占 33.3%"),
        ("松风局去年的严重违章占全公司严重违章的比例", "2 条，在 4 条中占 50.0%"),
        ("整改率是多少", "5 条，在 10 条中占 50.0%"),
        ("还有哪些违章没整改", "违章 5 条"),
        ("超期未整改的有几条", "违章 3 条"),
        ("下周到期的有几条", "违章 1 条"),
        ("跟安全帽有关的违章有多少", "违章 4 条"),
        ("没戴安全帽的有几次", "违章 3 条"),
        ("抽烟被查到几次", "违章 1 条"),
        ("涉及工作负责人的违章有几条", "违章 1 条"),
        ("甲木最近一次违章是什么时候", "最近的是 2026-12-01"),
        ("罚款超过1999的有几条", "违章 1 条"),
        ("Ⅰ、Ⅱ类违章有几条", "违章 3 条"),
        ("I、II类严重违章有几条", "违章 3 条"),
        ("甲木工程公司有几条违章", "违章 4 条"),
        ("谁家扣分最多", "松风供电局（25）"),
        ("哪类天气违章最多", "晴（5 条）"),
        ("去年5、6月各有几条违章", "2026年5月（1 条）、2026年6月（1 条）"),
        ("严重违章在松风局的违章里占多少", "2 条，在 6 条中占 33.3%"),
        ("已过期限还没整改的有几条", "违章 3 条"),
        ("罚款在0.1万元以上的有几条", "违章 3 条"),
        ("严重违章占比最高的班组是哪个", "检修二班（3 条，在 3 条中占 100.0%）"),
        ("大、小雨有几条违章", "违章 3 条"),
        ("哪个组违章最多", "检修一班（4 条）"),
        ("罚款在500元以内的有几条", "违章 7 条"),
        ("整改率最低的班组是哪个", "检修二班（1 条，在 3 条中占 33.3%）"),
        ("松风局的违章里有多少是外包单位的", "违章 4 条"),
        ("松风、竹溪两家合计多少条", "违章 9 条"),
        ("Ⅰ、Ⅱ两类违章有几条", "违章 3 条"),
        ("外包人员的违章有几条", "违章 7 条"),
        ("严重违章涉及几家", "数 3（"),
        ("没带安全帽的有几次", "违章 3 条"),
        ("12月比11月多了还是少了", "2026年12月多 1"),
        ("列出梅岭局的违章", "工作负责人不在现场"),
        ("外单位的违章比本单位多多少", "外单位多 4"),
        ("外包单位中哪家一般违章最多", "甲木电力工程有限公司（2 条）"),
        ("松风局以外的两个局合计多少条违章", "违章 4 条"),
        ("Which crew had the most violations in 2026?", "（3 条）"),
        ("What share of 甲木's violations were serious?", "2 条，在 4 条中占 50.0%"),
        ("How many violations are not yet rectified?", "违章 5 条"),
    ] {
        let found = reply(&test, text, None);
        if !found.answer.as_ref().is_some_and(|answer| answer.contains(wanted)) {
            faults.push(format!("{text}: {:?}", found.answer.or(found.declined)));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn what_no_record_holds_is_declined_and_named() {
    let test = TestWorkspace::with_ledger();
    for (text, word) in [
        ("夜间查到多少条违章", "夜间"),
        ("哪个工作负责人违章最多", "工作负责人"),
        ("哪个检查人查到的违章最多", "检查人"),
        ("桂影局有多少条违章", "桂影"),
        ("哪个专业违章最多", "专业"),
        ("下个月有多少条违章", "下个月"),
        ("2023年有多少条违章", "2025-12-03"),
        ("今年有多少条违章", "2026-12-30"),
        ("哪个局违章率最高", "检查总数"),
        ("去年做了多少项作业", "作业"),
        ("严重违章或者没整改的有多少条", ""),
        ("哪个局12月比11月违章增加最多", ""),
        ("照明班有多少条违章", "照明班"),
        ("哪些局记分超标", "bureau_points"),
        ("2024年和2026年各有多少条违章", "2025-12-03"),
        ("去年3月违章同比怎么样", "2025-12-03"),
        ("三天内就整改完的有多少条", "天内"),
        ("违章最多的班组被罚了多少钱", ""),
        ("两个班组一共多少条违章", ""),
        ("安全帽过期的有几条", "过期"),
        ("外包人员有多少", "人员"),
        ("自己查出的违章有几条", "自己"),
        ("那11月呢", ""),
        ("别的公司有多少违章", "别的"),
        ("其他单位最常见的违章", "其他"),
        ("哪个局违章增加最多", "增减"),
    ] {
        let found = reply(&test, text, None);
        assert!(found.question.is_none() && found.rows.is_empty(), "{text}: {:?}", found.answer);
        assert!(found.declined.as_ref().unwrap().contains(word), "{text}: {:?}", found.declined);
    }
    let declined = reply(&test, "松风局夜班有多少条违章", None);
    assert_eq!((declined.unread, declined.without_unread), (vec!["夜班".into()], Some("松风局有多少条违章".into())));
}

#[test]
fn a_follow_up_keeps_the_rest_and_a_new_question_does_not() {
    let test = TestWorkspace::with_ledger();
    let mut earlier = reply(&test, "松风局去年12月扣了多少分", None);
    for (text, wanted) in [
        ("那11月呢", "松风供电局，2026年11月：扣分合计 1（"),
        ("梅岭呢", "2026年11月，梅岭供电局：扣分合计 4（"),
        ("那哪个局最多", "2026年11月：扣分合计最高的供电局是梅岭供电局（4）"),
        ("竹溪局有多少条违章呢", "竹溪供电局：共有违章 3 条"),
        ("按班组分呢", "竹溪供电局：共有违章 3 条；有记录的班组 2 个"),
        ("其中严重的有几条", "共有违章 1 条"),
        ("松风局有多少条违章", "违章 6 条"),
        ("那其他局呢", "供电局不是松风供电局：共有违章 4 条"),
    ] {
        earlier = reply(&test, text, earlier.inquiry.as_ref());
        assert!(earlier.answer.as_ref().is_some_and(|it| it.contains(wanted)), "{text}: {earlier:?}");
    }
}

#[test]
fn an_answer_opens_onto_its_records_and_each_filter_can_be_changed() {
    let test = TestWorkspace::with_ledger();
    let first = reply(&test, "甲木各班组有多少条违章", None);
    let rows = |inquiry| reply(&test, "", Some(inquiry)).rows;
    assert_eq!(rows(first.records.as_ref().unwrap()).len(), 4);
    assert_eq!(first.chart.iter().map(|bar| (bar.value, rows(&bar.records).len())).collect::<Vec<_>>(), [(2.0, 2); 2]);
    let [condition] = &first.conditions[..] else { panic!("{first:?}") };
    assert_eq!(rows(&condition.without).len(), 3);
    let other = condition.others.iter().find(|other| other.label == "本单位").unwrap();
    assert_eq!(rows(&other.inquiry)[0], serde_json::json!({ "group": "检修一班", "value": 2, "share": "66.7%" }));
}

#[test]
fn a_ledger_with_other_columns_is_asked_about_in_its_own_words() {
    let test = TestWorkspace::with_violations(
        "日期,违章简述,责任部门,作业地点,工程类别,岗位,人员类别,对个人罚款,对单位罚款,是否整改,整改用时(天),复查
2026-01-05,安全带低挂高用,变电检修中心,110kV松风变电站,技改大修,项目经理,农电工,100,0,是,12,合格
2026-02-05,未进行气体检测,变电检修中心,35kV竹溪变电站,技改大修,电工,农电工,200,1000,是,3,未复查
2026-03-05,未戴安全帽,物资仓储中心,10kV梅岭线,业扩配套,电工,实习生,0,1000,否,15,未复查
2026-04-05,未戴安全帽,桂影工区,110kV松风变电站,业扩配套,电工,农电工,0,0,,2,合格
",
    );
    for (text, wanted) in [
        ("技改大修项目有几条违章", "工程类别为技改大修：共有违章 2 条"),
        ("哪个中心违章最多", "变电检修中心（2 条）；共有违章 3 条"),
        ("物资中心有几条违章", "责任部门为物资仓储中心：共有违章 1 条"),
        ("松风站有几条违章", "违章 2 条"),
        ("变电站里有几条违章", "违章 3 条"),
        ("哪类人员违章最多", "农电工（3 条）"),
        ("对单位罚款1000元的有几条", "对单位罚款为1000：共有违章 2 条"),
        ("整改超过10天的有几条", "大于 10：共有违章 2 条"),
        ("还没复查的有几条", "违章 2 条"),
        ("没整改的有几条", "是否整改为否或未填：共有违章 2 条"),
        ("低挂高用有几次", "违章 1 条"),
        ("没做气体检测的有几条", "违章 1 条"),
    ] {
        let found = reply(&test, text, None);
        assert!(
            found.answer.as_ref().is_some_and(|it| it.contains(wanted)),
            "{text}: {:?}",
            found.answer.or(found.declined)
        );
    }
    assert!(reply(&test, "一共罚了多少钱", None).question.is_none(), "it has two columns of fines");
}

#[test]
fn the_columns_are_surveyed_again_only_when_the_ledger_changes() {
    let test = TestWorkspace::with_ledger();
    let survey = || Table::of_violations(&test.read()).unwrap();
    let first = survey();
    let code = [Source::new("规程.txt", "3.1 高处作业人员应正确使用安全带。\n".into()).unwrap()];
    import_knowledge(&test.workspace, &admin(), KnowledgeKind::Regulations, &code, &Default::default()).unwrap();
    assert!(std::ptr::eq(first.columns(), survey().columns()));
    test.add_violations("日期,违章描述,班次\n2026-12-31,未戴安全帽,夜班\n");
    assert_eq!((survey().records(), survey().column("班次").unwrap().filled), (11, 1));
}
