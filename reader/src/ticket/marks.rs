//! What each stretch of a ticket is: a term, a voltage, a name, or the joint between two pieces.

use std::sync::LazyLock;

use oxrdf::NamedNodeRef;
use regex::Regex;
use tailboard_text::{Folded, Quantity, Span, VoltageRange, clauses, fold_char, quantities, sentences, voltages};

use super::{STATION_SUFFIXES, faults};
use tailboard_ontology::ns::term;
use tailboard_ontology::{Kind, Term, Vocabulary};

/// How firmly two pieces are parted, loosest first.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Joint {
    /// A bracket opens.
    Aside,
    /// 、, a conjunction, or a bracket closes.
    List,
    Comma,
    /// What stands before it is a heading.
    Colon,
    #[default]
    Sentence,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Mark<'a> {
    Term(&'a Term),
    /// Plant that is named only to find the place: 岚松线.
    Name(&'a Term),
    Voltage(VoltageRange),
    Station(Option<VoltageRange>),
    Quantity(Quantity),
    Excluded,
    /// A trip, alarm or defect, with the equipment that its name holds: 直流接地.
    Fault(Option<&'a Term>),
    /// Breakers that the work trips, as a trip test does, without being work on them: 跳开201、101断路器.
    Outcome,
    /// A working mode that may not hold: 是否停电, 对侧停电.
    Doubtful,
    Joint(Joint),
}

/// A text and its marks, which are in order and never overlap.
pub(super) struct Marked<'a> {
    pub text: Folded,
    pub length: usize,
    pub marks: Vec<(Span, Mark<'a>)>,
}

macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $pattern:expr;)*) => {
        $($(#[$doc])* static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("a fixed pattern"));)*
    };
}
pub(super) use patterns;

patterns! {
    /// A list number, which must not join the voltage after it: ①500kV, 1.220kV.
    LIST_NUMBER = concat!(
        r"([①-⒛❶-➓]|\([0-9]{1,2}\))|(?:^|[^0-9.#a-z/、])([1-9][.、)]|[1-9][0-9][.)])\s*(?:10|20|35|66|110|220|330|500|750|1000)\s*(?:kv|㎸|千伏)",
        r"|(?:^|[\s,;:。])([0-9]{1,2}[.、)])\s*[^0-9\s]|(?:^|[\n;:。])\s*([0-9]{1,2}、)[0-9]\s*[号#]"
    );
    STATION = &format!(r"^[\p{{Han}}×*]{{0,5}}?(?:{STATION_SUFFIXES}|站|变)");
    /// What ends in 变 or 站 at the start of a clause and is no station: 绕组变形, 本次全站.
    NO_STATION = "^.?[站变]|[全本该各进整出][站变]|变[形比位化压送频色质黑]";
    BUSBAR_NAME = "(?:iv|i{1,3}|[1-6一二三四正副东西南北甲乙])段?母";
    WHOLE_STATION = "全站(?:设备)?";
    TRIPS = "(?:联跳|跳开)(?:[0-9#、及和号]|主变|[三两各]侧|[高中低]压侧|母联|分段)+(?:断路器|开关)";
    CHANGE_OF_STATE = "[由从]?(?:运行|[冷热]备用|检修)(?:状态)?[转改]为?(?:运行|[冷热]备用|检修)(?:状态)?|转为?[冷热]备用|[停复]役操作";
    PUTTING_RIGHT = "处理|处置|治理|重启";
    SEARCHING = "查找|测寻|排故";
    VERIFYING = "核对";
    IMPROVING = "完善|整改";
    SETTING_SHEET = "定值(?:通知)?单";
    FIRE_STOPPING = "防火封堵";
    MOVING = "搬迁";
    /// The first half of 断、接引流线.
    UNTAPPING = "([断拆]、)[接搭][引火]";
    BESIDE_PLANT_IN_SERVICE = "(邻近|临近|靠近)[^,;。\n]{0,12}运行";
    INSTRUCTION = "注意|须|应当|^应|[作工]前";
    NOUN_ENDING = "^(?:器|单元|系统|装置|措施|方案|预案|性)";
    LINE_NAME = r"^\p{Han}{2,3}?(?:i{1,3}|[0-9]{0,4})回?线";
    SUPPORT = r"[0-9]+[号#]杆|#[0-9]+杆|[0-9]+[号#]塔|#[0-9]+塔";
    JOINT = r"[、+/&()]|以及|并且|然后|同时|顺便|另外|还要|[及和与或并后再暨兼]|\b(?:and|or|then|plus)\b";
    EXCLUSION = concat!(
        r"(?:不含|不包含|不包括|不涉及|\bexcluding |\bexcept (?:for )?)([^,;:。()\n的]+)|",
        r"(?:^|[,;:(\n]|[0-9](?:kv|千伏)(?:及?以[上下])?)除([^,;:。()\n]+?)[以之]?外[的,)]|[,(]([^,;:。()\n]+)除外"
    );
    BESIDES = r"^[,)]?(?:还|另|也|同时|尚)";
    NOT = concat!(
        r"(?:不|未|非|无|没有?|无法|不[能可予必用需做作]|不需要|无[需须]|未能|不具备|不涉及|不允许|不得|不申请|不安排|不进行|取消|禁止|严禁|难以|免",
        r"|\bno |\bnot |\bnon-|\bwithout (?:an? )?|\bcannot be )(?:一次|设备|线路|进行|安排|申请|办理|实施|全部|完全)*$"
    );
    NOT_DONE = r"(?:不|无[需须]|不需要?|不用|不做|不进行|\bno |\bwithout )$";
    DOUBT_BEFORE = r"是否|能否|如|若|可能|必要时|视情|原定|原计划|相邻|邻近|临近|对侧|另一|其他|其余|局部|[不未无没]|\b(?:if|unless|adjacent|not)\b";
    DOUBT_AFTER = r"^(?:(?:范围|方式|情况)?:[否无不]|之?前|与否|或|\?|吗|计划?取消|(?:范围|设备|线路|地点|区域):|回路|信号|(?:申请|计划|条件|时间|范围|手续)?(?:未|不[具成了]|待|被|已?取消|推迟|延期))";
    NEARBY = r"邻近|临近|靠近|相邻|另一|附近|\b(?:near|adjacent)\b";
}

/// Words that name a term on a ticket but not in an inspection's or accident's text, so they are no synonyms of it.
static TICKET_WORDS: [(&LazyLock<Regex>, NamedNodeRef<'static>); 10] = [
    (&MOVING, term::RETROFIT),
    (&UNTAPPING, term::DISCONNECT_TAP),
    (&BESIDE_PLANT_IN_SERVICE, term::NEAR_LIVE),
    (&CHANGE_OF_STATE, term::SWITCHING),
    (&PUTTING_RIGHT, term::DEFECT_REMOVAL),
    (&SEARCHING, term::FAULT_FINDING),
    (&VERIFYING, term::INSPECT),
    (&IMPROVING, term::RETROFIT),
    (&SETTING_SHEET, term::SETTING_CHANGE),
    (&FIRE_STOPPING, term::SEALING),
];

impl<'a> Marked<'a> {
    pub fn new(vocabulary: &'a Vocabulary, original: &str) -> Self {
        let plain = without_list_numbers(original);
        let mut marked = Self { text: Folded::new(&plain), length: plain.chars().count(), marks: Vec::new() };
        let terms = marked.terms(vocabulary);
        let ends = |spans: Vec<Span>| spans.into_iter().map(|span| span.end).collect::<Vec<_>>();
        let (sentence_ends, clause_ends) = (ends(sentences(&plain)), ends(clauses(&plain)));

        marked.mark_exclusions(&terms);
        for voltage in voltages(&marked.text) {
            marked.mark_voltage(vocabulary, voltage.span, voltage.range, &terms);
        }
        let joints = marked.matches(&JOINT);
        for start in [0].into_iter().chain(clause_ends.iter().copied()).chain(joints.iter().map(|joint| joint.end)) {
            marked.mark_station(start, &terms);
        }
        marked.matches(&TRIPS).into_iter().for_each(|span| marked.claim(span, Mark::Outcome));
        marked.mark_ticket_words(vocabulary, &terms, &clause_ends);
        for &(span, term) in &terms {
            let mark = match term.kind {
                Kind::Mode => marked.mode(vocabulary, span, term, &clause_ends),
                Kind::Act if NOT_DONE.is_match(marked.before(span, 8)) => Mark::Excluded,
                _ if faults::is_fault(&marked, span, term) => {
                    let mut implied = term.implies.iter().filter_map(|iri| vocabulary.get(iri));
                    Mark::Fault(implied.find(|term| term.kind == Kind::Equipment))
                }
                _ => Mark::Term(term),
            };
            marked.claim(span, mark);
        }
        faults::symptoms(&marked).into_iter().for_each(|span| marked.claim(span, Mark::Fault(None)));
        if let Some(busbar) = vocabulary.get(term::BUSBAR.as_str()) {
            marked.matches(&BUSBAR_NAME).into_iter().for_each(|span| marked.claim(span, Mark::Name(busbar)));
        }
        for quantity in quantities(&marked.text) {
            marked.claim(quantity.span, Mark::Quantity(quantity));
        }
        if let Some(line) = vocabulary.get(term::LINE.as_str()) {
            marked.matches(&SUPPORT).into_iter().for_each(|span| marked.claim(span, Mark::Term(line)));
        }
        for span in joints {
            let joint = if marked.text.slice(span) == "(" { Joint::Aside } else { Joint::List };
            marked.claim(span, Mark::Joint(joint));
        }
        for end in clause_ends {
            let joint = match marked.text.slice(Span::new(end - 1, end)) {
                ":" => Joint::Colon,
                _ if sentence_ends.binary_search(&end).is_ok() => Joint::Sentence,
                _ => Joint::Comma,
            };
            marked.claim(Span::new(end, end), Mark::Joint(joint));
        }
        marked
    }

    /// The terms, leftmost-longest, but for the 变更 of 松风变更换母差保护, which would hide a replacement.
    fn terms(&self, vocabulary: &'a Vocabulary) -> Vec<(Span, &'a Term)> {
        let (mut terms, mut read_to) = (vocabulary.find_overlapping(&self.text), 0);
        terms.retain(|&(span, _)| {
            let is_read =
                span.start >= read_to && !(self.text.slice(span) == "变更" && self.after(span).starts_with('换'));
            read_to = if is_read { span.end } else { read_to };
            is_read
        });
        terms
    }

    /// Marks a stretch unless part of it has a mark already.
    fn claim(&mut self, span: Span, mark: Mark<'a>) {
        let at = self.marks.partition_point(|(held, _)| held.end <= span.start);
        if self.marks.get(at).is_none_or(|(held, _)| held.start >= span.end) {
            self.marks.insert(at, (span, mark));
        }
    }

    /// What a pattern matches, or its group if it has one.
    pub fn matches(&self, pattern: &Regex) -> Vec<Span> {
        let hits = pattern.captures_iter(self.text.as_str()).map(|parts| parts.get(1).unwrap_or(parts.get_match()));
        hits.map(|hit| self.text.span(hit.range())).collect()
    }

    pub fn before(&self, span: Span, reach: usize) -> &str {
        // Doubled, so that a blank after every character changes nothing.
        self.text.slice(Span::new(span.start.saturating_sub(2 * reach), span.start))
    }

    pub fn after(&self, span: Span) -> &str {
        self.text.slice(Span::new(span.end, span.end + 24))
    }

    /// The span of what `pattern` matches directly after `span`.
    fn following(&self, span: Span, pattern: &Regex) -> Option<Span> {
        let start = self.text.slice(Span::new(0, span.end)).len();
        pattern.find(self.after(span)).map(|hit| self.text.span(start..start + hit.end()))
    }

    fn mark_exclusions(&mut self, terms: &[(Span, &Term)]) {
        let found = EXCLUSION.captures_iter(self.text.as_str());
        let found = found.filter(|parts| !BESIDES.is_match(&self.text.as_str()[parts.get_match().end()..]));
        let spans: Vec<_> =
            found.filter_map(|parts| parts.iter().skip(1).flatten().next()).map(|m| m.range()).collect();
        for bytes in spans {
            let span = self.text.span(bytes.clone());
            let holds = |span: Span, kind| terms.iter().any(|(at, term)| span.contains(*at) && term.kind == kind);
            // In 不含端子箱、母差保护更换 the second item may be work again, so it is not ruled out.
            let first = self.text.as_str()[bytes.clone()].find('、').filter(|&at| at > 0 && holds(span, Kind::Act));
            let span = first.map_or(span, |at| self.text.span(bytes.start..bytes.start + at));
            if !holds(span, Kind::Mode) {
                self.claim(span, Mark::Excluded);
            }
        }
    }

    /// A voltage belongs to a station if a station's name follows it, and may bring a line's name.
    fn mark_voltage(&mut self, vocabulary: &'a Vocabulary, span: Span, range: VoltageRange, terms: &[(Span, &Term)]) {
        let is_free = |name: Span, harmless: &dyn Fn(&Term) -> bool| {
            terms
                .iter()
                .all(|(at, term)| !at.overlaps(name) || name.start < at.start && harmless(term) || is_site(term))
        };
        if let Some(name) = self.following(span, &STATION).filter(|&name| is_free(name, &|term| !is_work(term))) {
            return self.claim(Span::new(span.start, name.end), Mark::Station(Some(range)));
        }
        self.claim(span, Mark::Voltage(range));
        // 萤火线 holds the word for a phase wire.
        let by_chance = |term: &Term| !is_work(term) || is_a(vocabulary, term, term::LOW_VOLTAGE_EQUIPMENT);
        let name = self.following(span, &LINE_NAME).filter(|&name| is_free(name, &by_chance));
        if let Some((name, line)) = name.zip(vocabulary.get(term::LINE.as_str())) {
            self.claim(name, Mark::Name(line));
        }
    }

    /// A station that opens a clause or a list item without its voltage: 松风变.
    fn mark_station(&mut self, start: usize, terms: &[(Span, &Term)]) {
        let blanks = self.after(Span::new(start, start)).bytes().take_while(|&byte| byte == b'\n').count();
        let start = self.text.slice(Span::new(0, start)).len() + blanks;
        let rest = &self.text.as_str()[start..];
        let Some(found) = STATION.find(rest) else { return };
        let with_next = &rest[..found.end() + rest[found.end()..].chars().next().map_or(0, char::len_utf8)];
        let name = self.text.span(start..start + found.end());
        if !NO_STATION.is_match(with_next)
            && terms.iter().all(|(at, term)| !at.overlaps(name) || is_site(term) && name.start < at.start)
        {
            self.claim(name, Mark::Station(None));
        }
    }

    /// What a ticket's words mean where the vocabulary does not say better.
    fn mark_ticket_words(&mut self, vocabulary: &'a Vocabulary, terms: &[(Span, &Term)], clause_ends: &[usize]) {
        let is_free = |span: Span| {
            let gives_way = |at: Span, term: &Term| span.contains(at) && (at != span || !is_work(term));
            terms.iter().all(|&(at, term)| !at.overlaps(span) || gives_way(at, term))
        };
        for (pattern, iri) in TICKET_WORDS {
            let Some(term) = vocabulary.get(iri.as_str()) else { continue };
            for span in self.matches(pattern).into_iter().filter(|&span| is_free(span)) {
                let is_done =
                    !NOT_DONE.is_match(self.before(span, 8)) && !INSTRUCTION.is_match(self.lead_in(span, clause_ends));
                if is_done && !NOUN_ENDING.is_match(self.after(span)) {
                    self.claim(span, Mark::Term(term));
                }
            }
        }
        // 全站红外测温 and 全站停电检修 are work on all the plant.
        let Some((plant, dead)) = vocabulary.get(term::PRIMARY_EQUIPMENT.as_str()).zip(vocabulary.named("停电"))
        else {
            return;
        };
        for span in self.matches(&WHOLE_STATION) {
            let outage = Some(Span::new(span.end, span.end + 2)).filter(|&outage| self.text.slice(outage) == "停电");
            if terms.iter().any(|(at, term)| at.start == outage.unwrap_or(span).end && term.kind == Kind::Act) {
                self.claim(span, Mark::Term(plant));
                if let Some(outage) = outage {
                    self.claim(outage, self.mode(vocabulary, outage, dead, clause_ends));
                }
            }
        }
    }

    /// The words of its clause or list item before `span`.
    fn lead_in(&self, span: Span, clause_ends: &[usize]) -> &str {
        let clause = clause_ends[..clause_ends.partition_point(|&end| end <= span.start)].last().map_or(0, |&end| end);
        let clause = self.text.slice(Span::new(clause, span.start));
        clause.rsplit(['、', '(', ')']).next().unwrap_or(clause)
    }

    /// Only a plain statement that the plant is dead may count as one, since it alone can lower a level.
    fn mode(&self, vocabulary: &'a Vocabulary, span: Span, mode: &'a Term, clause_ends: &[usize]) -> Mark<'a> {
        let named = |iri: NamedNodeRef<'_>| vocabulary.get(iri.as_str()).map_or(Mark::Doubtful, Mark::Term);
        let lead_in = self.lead_in(span, clause_ends);
        let is_negated = NOT.is_match(lead_in);
        if !is_a(vocabulary, mode, term::DE_ENERGISED) {
            return match () {
                () if is_negated => Mark::Doubtful,
                () if is_a(vocabulary, mode, term::LIVE) && NEARBY.is_match(lead_in) => named(term::NEAR_LIVE),
                () => Mark::Term(mode),
            };
        }
        // A protection that is switched off says nothing of the plant that it protects.
        let only_the_protection = self.text.slice(span) == "停运" && lead_in.contains("保护");
        if is_negated {
            named(term::NOT_DE_ENERGISED)
        } else if only_the_protection || DOUBT_BEFORE.is_match(lead_in) || DOUBT_AFTER.is_match(self.after(span)) {
            Mark::Doubtful
        } else {
            Mark::Term(mode)
        }
    }
}

pub(super) fn is_a(vocabulary: &Vocabulary, term: &Term, broad: NamedNodeRef<'_>) -> bool {
    vocabulary.is_a(&term.iri, broad.as_str())
}

fn is_work(term: &Term) -> bool {
    matches!(term.kind, Kind::Equipment | Kind::Act | Kind::Mode)
}

fn is_site(term: &Term) -> bool {
    term.kind == Kind::Place
}

/// The text with each list number turned into line breaks, character for character.
fn without_list_numbers(text: &str) -> String {
    let mut narrow: String = text.chars().map(fold_char).collect();
    let mut chars: Vec<char> = text.chars().collect();
    let mut from = 0;
    while let Some(number) =
        LIST_NUMBER.captures_at(&narrow, from).and_then(|parts| parts.iter().skip(1).flatten().next())
    {
        let (bytes, length) = (number.range(), number.as_str().chars().count());
        let start = narrow[..bytes.start].chars().count();
        chars[start..start + length].fill('\n');
        from = bytes.start + length;
        narrow.replace_range(bytes, &"\n".repeat(length));
    }
    chars.into_iter().collect()
}
