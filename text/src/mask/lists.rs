//! The characters and words by which names are told from the rest of a text.

use std::sync::LazyLock;

/// Surnames that seldom begin a word.
const PLAIN_SURNAMES: &str = "王李张刘陈杨赵吴徐孙朱胡郭何罗郑梁谢宋唐韩冯邓曹彭肖萧董袁潘蒋蔡杜苏魏吕丁沈姚卢姜崔谭陆汪廖贾韦邹孟熊秦邱尹薛闫阎\
    侯陶黎贺郝龚邵覃戚莫汤岳倪聂庞樊殷俞翟詹鲁葛伍柳邢裴翁祁耿芦梅童靳欧甄卓柯阮滕虞褚娄窦岑邬蒲瞿缪鞠闵佟卞晁臧邝邸荀郜濮仲冉骆鲍霍喻舒桂\
    黄周林曾范夏傅贲冼郁巫甘苗凌纪焦柴蓝饶廉穆乔赖洪毕尤颜佘仝裘逯蔺郗邰訾芮湛禹伊胥鄢郦晋";
/// Surnames that often do.
const OTHER_SURNAMES: &str = "高马许田于余叶程任金石付方白江段雷龙史顾毛万钱严武戴向常温康施文牛安易齐庄章兰申季左包尚符辛管祝关成盛宁\
    游路卫沙房古米席连车池景解华时代党隋苑司农吉单费项艾曲牟蒙简原师査查谈刁匡栾麦晏商宫丛屈寇荣敖封盖楚储宗郎花边应全明孔涂钟谷乐荆闻丘占祖贝贡麻冀巩官屠戎盘荣阳寿";
const DOUBLE_SURNAMES: &str =
    "欧阳 司马 上官 诸葛 司徒 夏侯 皇甫 尉迟 公孙 慕容 令狐 长孙 宇文 端木 南宫 轩辕 呼延 独孤 闻人 申屠";
/// Characters that people are commonly named with.
const GIVEN: &str = "伟芳娜秀英敏静丽强磊军洋勇艳杰娟涛明超兰霞平刚桂华建国文辉玲红志玉萍鹏飞宇浩凯俊峰波斌彬健亮林海龙鑫欣雪梅琳婷慧莉燕云春\
    金宝德福贵荣永忠成东庆新民生山江河清泉松柏森树根良友才学兴旺发财富祥瑞康宁安泰顺昌盛胜利立卫兵武义仁礼智信孝勤俭光耀宏洪鸿洲远达通\
    晓小大少长天世家子一三四五元亚中正传继克振卓越广全有彦炳焕锦锡银铁钢锋铭钧锐坤乾震雷霖雨冰寒阳旭晨曦昊晖晶星月亭航帆舟凡帅毅威雄豪\
    彪虎骏驰腾翔鹤凤鸣群朋贤哲思睿聪颖博书诗雅琴棋珍珠琪琦瑶璐瑾瑜璇珊琼瑛玮琛莹倩妍娇娥婉媛姗妮嫣丹彤青翠素淑惠美佳嘉怡悦欢乐喜爱恩\
    慈善贞洁芬芝花莲菊荷蓉薇萱茜菲蕾蓓芸苗茂芹荃萌梓桐楠栋梁杨柳枫桦权彩秋冬夏泽润源渊淼涵沛浪澜滨潮湘汉沐洛泓淳溪轩然熙烨炜煜灿炎焱\
    奇启承绍宗祖先培基坚城增圣士守定宪宜容寿延庭廷征彭恒悟意应怀念忆恺慎敬斯方昆景晋曙朝木本来标梦殿水治法济润满炯照献环甫田男畅皓益\
    相石祺禄禹科程穗章竹笑红纯继维綦羽翰耕胤臣致舒艺若茹荫营衡裕誉诚谦贺赞跃辰进连逸道邦郁野钊钦铎铮锴镇闯阔隆雁震韬颂风飚香馨高魁鲲\
    麟齐万丰乃久之云亦京伦伯佑佩俐保俏倍健儒兆光克兰冠凌凌则剑力功加劲勋升占印厚双叶吉同君和咏唯啸垒堂复奎奕如娅孟宸家寅尚尧岚岩岭峻崇\
    巍川巧希常幸庚开弘彰微心政旗昕昭显晗晴朗杉杏柱栓桥楷榕欧毓沙津浦涌淮渝漫潇烈焰牧玄玺珂琨璋璞登盈省祯秉秦立筱紫红绪联育能舜艾芮苏苑\
    菁蒙蔚虹西观言训谊贝起轶运远迪选铜锁长雯霄露靖韵顶鼎默桃磐\
    南年楚鹰仲黎佐旦钟仕予北昀赋晔槐初捷深夫钰翼蕊歌珏夕麒壮擎滔逊策侠添幼曼迎澄仙婴宛霜笃均炬玫端淇名优允荔亿扬愉爽璠龄豫挺百品桓臻肇骁骅萧逍茵莎娴娣\
    嫦婕媚芙茉菡蔓蕴芷苓莺鹃鸽蓬钱铃铭镜锟钊淦沅泳洲涓渤湛灏炳烁煊熠琰瑾璟皎睦祚禧秦穆筠粤绮缘翊耘聿胜苹荟菱葵衍裴谷贞赓轲郡钢闽雍靓韶颜馥骥麦";
/// Characters that follow a name and are not part of one.
const NOT_GIVEN: &str = "未没无不在的了将把被与和及或等对向从到于为是有已正因由让叫称说带用持穿戴系站坐走去来上下进出擅违负担任作工操监指检\
    发登爬拆装接验合拉打开关使按经给同并也都就又再则却但而且均仍即便当时后前中内外处某甲乙丙总师队班组长主经理科局所员人们其该此这那每各受\
    触坠死送看听问答写签填办驾搬抬扶拿取放挂解移跨靠误私独单临离返回赶现随需应须要可能会想准擦清扫更换调试漏错缺欠忘乱禁严酒仅只还";
/// Words that begin with a surname and go on like a name, or that follow a name and begin like the rest of one.
const WORDS: &str = "安全 安排 安装 安规 安监 安放 安措 安康 文明 文书 方向 方法 方木 方正 高大 高空 高温 高风 高强 高达 高登 高能 高山 高原 \
    高新 高铁 马上 马达 马路 马虎 许可 许久 严重 严禁 严明 严守 严寒 金属 金具 金钢 石子 石灰 石方 白天 白云 雷雨 雷电 雷达 龙门 江水 江河 毛巾 \
    万用 万一 万能 万元 于是 余力 余光 叶子 程序 程控 任意 任何 任凭 付清 段长 向东 向西 向高 向大 向小 向安 向中 常开 常年 温升 温和 施工 施加 施救 易发 \
    齐全 齐心 申请 包容 尚在 尚有 尚能 管理 管道 管子 关连 关联 关心 成功 成立 成本 成品 路基 路连 卫生 卫星 沙石 沙子 连同 连通 连连 车道 车长 \
    解开 时常 时长 代开 代为 司法 单相 单一 单元 单方 简安 原先 原有 原本 原定 原来 原则 应长 应立 应先 应开 应保 应加 应定 应正 应全 应和 应同 应有 应能 \
    应意 应进 应登 应学 应清 应佩 应明 应守 应树 应复 应选 应如 应继 应维 应迅 全程 全长 全家 全力 全天 全方 全然 全心 明显 明知 明天 明确 明火 明文 \
    张贴 张开 张力 张挂 张紧 张拉 张大 陈述 陈旧 陈列 周围 周边 周期 周转 周一 周二 周三 周四 周五 周六 周日 周末 周全 周长 周密 周年 黄色 黄绿 黄金 \
    黄河 黄油 黄沙 黄牌 黄线 黄昏 林木 林区 林地 林业 林中 林场 曾经 曾多 曾有 曾发 曾向 钟表 范围 范本 范文 夏季 夏天 杜绝 何时 何处 何种 罗列 胡乱 谢绝 郑重 \
    孔洞 孔内 孔中 孔口 陆续 陆地 陶瓷 丁字 丁腈 杨树 杨柳 柳树 梁柱 梁上 凌晨 凌乱 纪律 纪要 焦点 焦黑 柴油 蓝色 蓝天 洪水 毕业 毕竟 尤其 颜色 舒适 \
    苗木 苗头 甘心 欧姆 莫名 黎明 梅雨 梅花 乔木 徐徐 苏醒 谷物 熊熊 葛洲 芦苇 廉洁 涂改 涂抹 涂刷 童工 卓越 仲裁 江苏 苏州 郑州 桂林 \
    进行 进入 进场 进站 发现 发生 发出 发令 发布 正在 正常 正确 立即 立刻 立杆 开始 开展 开工 开启 开具 登杆 登塔 登高 登上 登记 登梯 通知 通过 通报 同意 同时 同志 \
    清理 清楚 清点 清扫 承担 承认 继续 连续 连接 先后 先行 保管 保护 保持 佩戴 佩带 启动 维护 维修 复诵 复核 复查 定期 加入 加装 运行 运送 选择 起身 起吊 \
    中途 中午 中断 中毒 大声 大意 小心 一人 一起 一同 一直 一边 一行 三人 四人 五人 心存 本人 长期 长时 高处 高压 高声 相互 相继 应当 应急 如实 能够 有关 \
    意识 意外 思想 学习 培训 建议 建立 传递 传达 联系 观察 增加 双手 双脚 登录 来到 来电 和其 守护 坚持 顺利 顺手 顺着 方可 成员 家属 生命 生前 政务 \
    光脚 风险 全身 新建 新装 升压 升起 锁定 常用 治疗 言语 远离 远程 野蛮 闯入 越过 跃过 容易 雨中 站立 松开 松动 \
    队伍 乐意 闻到 占用 占道 麻绳 麻木 巩固 盘山 盘点 阳光 阳台 寿命 晋升 丘陵 日常 经常 正常 非常 异常 及时 同时 临时 当时 随时 由于 对于 关于 如何 为何 分钟 一张 两张 紧张 合金 文件 通道 通风 运维 开锁 畅通 润滑 三相 成文 本月";
/// After these, what looked like a name is a place, a line or a firm.
const PLACES: &str = "线 变 站 村 庄 镇 乡 县 市 区 路 街 巷 桥 湾 屯 寨 沟 岭 厂 矿 台区 支线 分支 一线 二线 甲线 乙线 i 供电 电力 电厂 电气 公司 集团 建设 工程 小区 大道 大厦 开关站 配电 开闭所 间隔";
/// What a name follows.
const ROLES: &str = "负责人 监护人 许可人 签发人 操作人 发令人 受令人 联系人 责任人 检查人 当事人 违章人 填报人 审核人 批准人 见证人 代表人 法人 \
    人员 成员 员工 职工 工人 民工 电工 焊工 普工 技工 辅工 学徒 徒弟 师傅 司机 死者 伤者 作业者 姓名 同事 工友 村民 业主 监理 专责 总监 总工 指挥 \
    班长 队长 站长 所长 组长 值长 局长 科长 处长 厂长 工长 部长 董事长 主任 经理 主管 书记 工程师 正值 副值 主值 班员 队员 组员 学员 实习生 \
    安全员 技术员 值班员 调度员 驾驶员 操作员 运行员 监理员 质检员 施工员 资料员 巡视员 试验员 检修员 管理员 督查员 操作手 起重工 司索工 架子工 检修工 线路工 临时工";
/// Verbs and prepositions whose object is often a person.
const LEADS: &str = "安排 通知 指派 指挥 要求 命令 告知 告诉 带领 协助 配合 监护 联系 电话 汇报 发现 看到 提醒 制止 造成 导致 致使 给予 免去 对 由 让 叫 派 令 与 和 及 向 将 被 同 给 经 致 分 时 许 日 后 班 队";
/// What follows a name.
const TITLES: &str = "同志 师傅 先生 女士 (男 (女 ,男 ,女 等人 二人 两人 三人";
/// Verbs whose subject is a person.
const DEEDS: &str = "负责 带领 安排 担任 监护 指挥 汇报 擅自 独自 签发 违章 违反 无证 无票 不慎 触电 受伤 死亡 驾驶";
/// What follows a surname alone.
const ADDRESSES: &str = "师傅 先生 女士 班长 队长 站长 所长 组长 局长 主任 经理 书记 老板 专责";

pub(super) const PLAIN: u8 = 1;
pub(super) const SURNAME: u8 = 2;
pub(super) const NAMING: u8 = 4;
pub(super) const FOLLOWING: u8 = 8;

/// Whether a character is in one of the lists above.
pub(super) fn is(c: char, class: u8) -> bool {
    static CLASSES: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let mut classes = vec![0; 0x10000];
        for (list, class) in
            [(PLAIN_SURNAMES, PLAIN | SURNAME), (OTHER_SURNAMES, SURNAME), (GIVEN, NAMING), (NOT_GIVEN, FOLLOWING)]
        {
            list.chars().for_each(|c| classes[c as usize] |= class);
        }
        classes
    });
    CLASSES.get(c as usize).is_some_and(|classes| classes & class != 0)
}

/// A list of words, sorted for searching.
pub(super) struct Words(Vec<Vec<char>>);

impl Words {
    fn new(list: &str) -> Self {
        let mut words: Vec<Vec<char>> = list.split_whitespace().map(|word| word.chars().collect()).collect();
        words.sort();
        Self(words)
    }

    pub fn contains(&self, word: &[char]) -> bool {
        self.0.binary_search_by(|known| known[..].cmp(word)).is_ok()
    }

    pub fn begin(&self, text: &[char]) -> bool {
        (1..=text.len().min(3)).any(|length| self.contains(&text[..length]))
    }

    pub fn end(&self, text: &[char]) -> bool {
        (1..=text.len().min(3)).any(|length| self.contains(&text[text.len() - length..]))
    }
}

/// The lists of words above, ready to search.
pub(super) struct Lists {
    pub double_surnames: Words,
    pub words: Words,
    pub places: Words,
    pub roles: Words,
    pub leads: Words,
    pub titles: Words,
    pub deeds: Words,
    pub addresses: Words,
}

pub(super) static LISTS: LazyLock<Lists> = LazyLock::new(|| Lists {
    double_surnames: Words::new(DOUBLE_SURNAMES),
    words: Words::new(WORDS),
    places: Words::new(PLACES),
    roles: Words::new(ROLES),
    leads: Words::new(LEADS),
    titles: Words::new(TITLES),
    deeds: Words::new(DEEDS),
    addresses: Words::new(ADDRESSES),
});
