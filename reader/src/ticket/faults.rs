//! Work that follows a trip, an alarm or a defect. A look at faulty plant is no routine inspection.

use std::sync::LazyLock;

use regex::Regex;
use tailboard_text::Span;

use super::marks::{Marked, is_a, patterns};
use super::{Task, Word};
use tailboard_ontology::ns::term;
use tailboard_ontology::{Kind, Term, Vocabulary};

patterns! {
    /// Signs of a fault that are no accident type of the vocabulary.
    SYMPTOM = concat!(
        "故障|事故|异常|缺陷|紧急|危急|[告报]警|动作|误发|频发|不对应|不正确|不平衡|[发过]热|异[响味]|冒烟|死机|黑屏|中断|失效|卡涩|",
        "重合不?成功|进水|损坏|破损|烧坏|脱落|断[股裂]|自爆|渗漏油?|(?:压力|油位|绝缘)(?:[降偏过]?低|下降)"
    );
    /// It is guarded against, simulated or absent.
    AVERTED = "(?:[防反抗]|防止|防范|避免|模拟|不得|严禁|[无未不]|没有)(?:发生|发现|出现|设备|保护)?$";
    /// It only names a signal, a setting or a test: 告警信号, 短路试验.
    ATTRIBUTIVE = "^(?:信号|回路|功能|逻辑|电流|电压|阻抗|试验|测试|检测|出口|接点|[定整]?值|时间|特性|保护|装置|系统|照明|油|音响|风险|措施)";
    EARTHED_BY_FAULT = "(?:直流.{0,4}|[正负]极|母线)$";
}

fn has_happened(marked: &Marked<'_>, span: Span) -> bool {
    !AVERTED.is_match(marked.before(span, 5)) && !ATTRIBUTIVE.is_match(marked.after(span))
}

/// Whether a term of the vocabulary names a fault here.
pub(super) fn is_fault(marked: &Marked<'_>, span: Span, term: &Term) -> bool {
    let is_one = match term.kind {
        // On a ticket, 全站停电 is planned.
        Kind::AccidentType => !marked.text.slice(span).ends_with("停电"),
        Kind::Action => marked.text.slice(span) == "接地" && EARTHED_BY_FAULT.is_match(marked.before(span, 6)),
        _ => false,
    };
    is_one && has_happened(marked, span)
}

pub(super) fn symptoms(marked: &Marked<'_>) -> Vec<Span> {
    marked.matches(&SYMPTOM).into_iter().filter(|&span| has_happened(marked, span)).collect()
}

/// Turns an inspection or test after a fault into defect removal, and a patrol into a fault patrol.
pub(super) fn follow_up<'a>(vocabulary: &'a Vocabulary, marked: &Marked<'a>, task: &mut Task<'a>) {
    let Some(&span) = task.faults.first() else { return };
    let looks = [
        (&[term::INSPECT, term::TEST, term::SAMPLING][..], term::DEFECT_REMOVAL),
        (&[term::PATROL], term::FAULT_PATROL),
    ];
    let is_only_a_fault = task.acts.is_empty() && !task.equipment.is_empty();
    for (routine, after_a_fault) in looks {
        let Some(act) = vocabulary.get(after_a_fault.as_str()) else { continue };
        let is_it = |word: &Word<'a>| vocabulary.is_a(&word.term.iri, &act.iri);
        let is_routine =
            |word: &mut Word<'a>| !is_it(word) && routine.iter().any(|&kind| is_a(vocabulary, word.term, kind));
        let routine: Vec<_> = task.acts.extract_if(.., is_routine).collect();
        let is_needed = !routine.is_empty() || is_only_a_fault && after_a_fault == term::DEFECT_REMOVAL;
        if is_needed && !task.acts.iter().any(is_it) {
            task.acts.push(Word { span, term: act });
        }
        task.incidental.extend(routine);
    }
    task.unread.retain(|words| task.faults.iter().all(|&fault| marked.text.slice(fault) != words));
}
