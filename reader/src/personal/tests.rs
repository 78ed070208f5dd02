use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn details_are_hidden() {
    for (text, masked) in [
        ("工作负责人王建国未到现场，王建国称不知情", "工作负责人***未到现场，***称不知情"),
        ("监护人：李强安排赵磊登杆", "监护人：**安排**登杆"),
        ("工作班成员周小梅、欧阳志远和高峰未签名", "工作班成员***、****和**未签名"),
        ("负责人张某安排高某某、李某华和王××，赵师傅和老刘在场", "负责人*某安排*某某、***和*××，*师傅和老*在场"),
        ("检修班高建军带领石磊、白杨工作，金鑫负责监护", "检修班***带领**、**工作，**负责监护"),
        ("联系人：孙立平 62345678", "联系人：*** ********"),
        ("死者田野（男，35岁）", "死者**（男，35岁）"),
        ("电话１３８１２３４５６７８或010-62345678", "电话***********或************"),
        ("身份证11010519491231002X，工号：A10234", "身份证******************，工号：******"),
        ("Supervisor John Smith wrote to j.s@example.com", "Supervisor ********** wrote to ***************"),
    ] {
        assert_eq!(mask(text), masked);
    }
}

#[test]
fn a_category_alone_in_its_cell_is_no_name() {
    for cell in "白班 中班 夜班 丁值 多云 扬沙 高温 高危 周检 季检 黄卡 丁类 林区 安保".split(' ')
    {
        assert_eq!(mask(cell), cell);
    }
}

#[test]
fn the_trade_s_words_are_not_names() {
    for text in [
        "作业人员高处作业未系安全带",
        "经工作负责人许可，作业人员方可开工",
        "工作人员安全帽未系下颏带，监护人马上制止",
        "施工人员黄色马甲破损，负责人张贴告示",
        "10kV王庄线张家湾支线12号杆，李村变电站",
        "工作票编号202305060012，2023-05-06 14:30:00",
        "日常安全检查未及时培训，无任何联锁，排水孔畅通",
        "于某日向某公司借用一张工作票",
    ] {
        assert_eq!(mask(text), text);
    }
}

#[test]
fn personal_columns_teach_names_but_not_their_filler() {
    let masker = Masker::knowing(["安  宁", "无", "全体人员", "高压班", "买买提·艾力、路遥等", "Ann Lee"]);
    assert_eq!(masker.mask("安宁和路遥无票作业，高压班全体人员在场"), "**和**无票作业，高压班全体人员在场");
    assert_eq!(masker.mask("买买提·艾力, ann lee, joann leek"), "******, *******, joann leek");
}

#[test]
fn names_without_a_chinese_surname_are_hidden() {
    for (text, masked) in [
        ("作业人员吉克拉哈未系安全带", "作业人员****未系安全带"),
        ("监护人阿不都拉·热合曼擅自离开", "监护人********擅自离开"),
        ("扎西顿珠安排巴特尔登杆", "****安排***登杆"),
        ("Peter Brown told Zhang Wei to stop", "*********** told ********* to stop"),
    ] {
        assert_eq!(mask(text), masked);
    }
}

#[test]
fn births_and_homes_are_hidden_but_not_an_accident_s_date_and_place() {
    assert_eq!(mask("男，1985年3月2日出生，家住东山县河口镇6号，电工"), "男，*********出生，家住********，电工");
    assert_eq!(mask("出生日期：1985-03-02"), "出生日期：**********");
    let accident = "事故发生于2021年3月2日，地点在江西省和宁夏两地，抓住导线，住院治疗";
    assert_eq!(mask(accident), accident);
}

#[test]
fn a_firm_s_number_stays_unless_it_is_its_owner_s_identity_number() {
    let firms = "营业执照注册号：440000000012345，统一社会信用代码为91440000123456789X，许可证号12345678";
    assert_eq!(mask(firms), firms);
    assert_eq!(mask("税号11010519491231002X，注册号440000000012345"), "税号******************，注册号440000000012345");
    assert_eq!(mask("他的号码是440000850302123"), "他的号码是***************");
}

#[test]
fn a_station_without_its_suffix_and_the_ends_of_two_words_stay() {
    for text in [
        "沈泾110kV间隔扩建",
        "220千伏周浦2号主变检修",
        "在顾亭35kV开关室清扫",
        "施工地段一端未挂接地线",
        "装好围栏，朝内挂标示牌",
    ] {
        assert_eq!(mask(text), text);
    }
    assert_eq!(mask("梯子找陈亮处借用"), "梯子找**处借用");
    assert_eq!(mask("王建国10kV线路登杆未验电"), "***10kV线路登杆未验电");
}

/// A second opinion that is sure of one name, and sure that nothing else is one.
fn believing_in(name: &str, excerpts: &[String]) -> Vec<NameOdds> {
    let name = name.chars().collect_vec();
    let odds = |c: char| match name.iter().position(|&own| own == c) {
        None => [-12.0; 3],
        Some(0) => [6.0, -6.0, -6.0],
        Some(at) if at + 1 < name.len() => [-6.0, 6.0, -6.0],
        Some(_) => [-6.0, -6.0, 6.0],
    };
    excerpts.iter().map(|excerpt| excerpt.chars().map(odds).collect()).collect()
}

fn consulted(texts: &[&str], name: &str) -> (Vec<String>, Vec<String>) {
    let (mut masker, mut asked) = (Masker::default(), Vec::new());
    let consult = |excerpts: &[String]| {
        asked.extend_from_slice(excerpts);
        Ok::<_, ()>(Some(believing_in(name, excerpts)))
    };
    masker.read_consulting(texts.iter().copied(), consult).unwrap();
    (texts.iter().map(|text| masker.mask(text).into_owned()).collect(), asked)
}

#[test]
fn a_second_opinion_settles_doubts_and_is_not_asked_about_the_rest() {
    let long = format!("{}随后由钭小燊把梯子扶好", "作业人员未系安全带。".repeat(30));
    let texts = ["工作负责人：王建国", "作业人员未系安全带", &long, "钭小燊"];
    let (masked, asked) = consulted(&texts, "钭小燊");
    assert_eq!(masked, ["工作负责人：***", texts[1], &long.replace("钭小燊", "***"), "***"]);
    assert!(asked.iter().all(|excerpt| excerpt.contains('燊') && excerpt.chars().count() < 30), "{asked:?}");

    let road = "车辆途经罗坝时侧翻";
    assert_ne!(mask(road), road);
    assert_eq!(consulted(&[road], "钭小燊").0, [road]);
}

#[test]
fn a_second_opinion_may_be_withheld_or_fail() {
    let (mut masker, road) = (Masker::default(), "车辆途经罗坝时侧翻");
    masker.read_consulting([road], |_| Ok::<_, ()>(None)).unwrap();
    assert_eq!(masker.mask(road), mask(road));
    assert_eq!(Masker::default().read_consulting([road], |_| Err("no encoder")), Err("no encoder"));
}

#[test]
fn no_word_of_the_trade_is_hidden_after_a_role() {
    for word in ["高处", "安全带", "金具", "刀闸", "法兰", "瓦斯", "张力机", "王家湾变", "石桥线"]
    {
        let text = format!("工作负责人在{word}检查，作业人员{word}未检查");
        assert_eq!(mask(&text), text);
    }
}

#[test]
fn a_name_found_once_is_hidden_throughout_but_not_in_a_place() {
    let mut masker = Masker::default();
    masker.spare(["10kV杨柏线"]);
    masker.read(["工作负责人：程海涛", "监护人：杨柏"]);
    assert_eq!(masker.mask("整改过程海涛未参加"), "整改过***未参加");
    assert_eq!(masker.mask("杨柏线停电"), "杨柏线停电");
}

#[test]
fn a_crew_loses_its_leader_s_name_and_a_firm_keeps_its_own() {
    let masker = Masker::default();
    assert_eq!(masker.mask_known("赵长贵施工队"), "***施工队");
    for label in ["金鑫电力", "王家湾", "高压班", "马山供电局"] {
        assert_eq!(masker.mask_known(label), label);
    }
}

#[test]
fn a_cell_of_a_name_column_is_a_name_whatever_its_surname() {
    let masker = Masker::knowing(["亓翀", "仝么", "罚款", "通报批评"]);
    assert_eq!(masker.mask("亓翀和仝么被罚款并通报批评"), "**和**被罚款并通报批评");
}

#[test]
fn columns_of_people_are_known_by_their_cells() {
    let people = ["孙立军", "刘芳（电工）", "陈晓东，罚款", "/"];
    assert!(cells_name_people("监理", people.into_iter()));
    assert!(is_personal_header("当事人及所在班组") && !is_personal_header("地点及设备"));
    assert!(!cells_name_people("地点", ["马山", "金沙"].into_iter()));
    assert!(!cells_name_people("备注", ["已整改", "高处作业", "孙立军"].into_iter()));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

    #[test]
    fn offsets_hold(text in r"(负责人|王|欧阳|建|国|某|、|（|İ|𠮷|138|1234|Mr. |Li|\PC){0,24}", known in r"\PC{0,6}") {
        let masked = Masker::knowing([known.as_str()]).mask(&text);
        prop_assert_eq!(masked.chars().count(), text.chars().count());
        prop_assert!(masked.chars().zip(text.chars()).all(|(new, old)| new == old || new == MASK));
        prop_assert_eq!(consulted(&[&text], "王建国").0[0].chars().count(), text.chars().count());
    }
}
