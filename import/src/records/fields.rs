//! The fields of each kind of record, and the headers that utilities give them.

use itertools::Itertools;
use tailboard_ingest::{Field, Mapping};
use tailboard_ontology::Ontology;

use tailboard_workspace::records::RecordKind;

/// Further headers for the starter ontology's code lists, beside their labels: exact ones, then vaguer ones.
const CODED: [(&str, &str, &str); 9] = [
    ("operating_unit", "单位性质|作业单位性质|作业单位类型|单位类型|单位类别", "unit type"),
    ("task_source", "作业来源|工作来源|计划来源", ""),
    ("work_category", "工作类别", "作业类型|工作类型|作业性质|work type"),
    ("specialty", "作业专业|专业|专业类别|所属专业|专业分类|speciality", "discipline"),
    ("risk_level", "作业风险等级|作业风险级别|job risk level", "风险级别|作业风险"),
    ("working_mode", "工作方式|停带电方式|带电方式", ""),
    ("severity", "违章等级|严重程度|违章严重程度", "违章性质|问题等级|隐患等级|级别|等级|level"),
    ("problem_type", "问题类别|问题分类", ""),
    ("violation_type", "违章类别|违章分类|违章种类", "violation category"),
];
pub const GRID_RISK: &str = "电网风险等级|电网风险级别|电网风险|grid risk level|grid risk";
const JOB_TEXT: &str = "作业内容|工作内容|工作任务|作业任务|job description|work description|job text";

pub fn of(kind: RecordKind, ontology: &Ontology) -> Vec<Field> {
    let bureau = Field::new("bureau", "供电局|所属供电局|地市局|地市公司|地市单位|市公司|供电公司|所属局|分局|bureau");
    let mut fields = match kind {
        RecordKind::Violation => violations(bureau, ontology),
        RecordKind::Job => vec![
            Field::new("text", JOB_TEXT)
                .or("作业名称|工作名称|作业项目|工作项目|作业描述|工作描述|text")
                .or("内容|描述|description|content")
                .or("job|task|work")
                .required(),
            Field::new("level", "作业风险等级|作业风险级别|作业等级|job risk level")
                .or("风险等级|风险级别|作业风险|risk level")
                .or("等级|级别|level|grade")
                .unlike(GRID_RISK),
            Field::new("date", "作业日期|工作日期|job date|work date")
                .or("作业时间|工作时间|开工日期|开工时间|作业开始时间|开始日期|开始时间|start date")
                .or("计划日期|计划开始时间|计划开工时间|计划开始日期|计划时间")
                .or("日期|date")
                .or("时间|time"),
            bureau.or("作业建管单位市|建管单位市").or("作业建管单位|建管单位|管理单位|所属单位").or("单位|company"),
            Field::new("unit", "作业单位|施工单位|实施单位|作业实施施工单位市|作业实施单位市|contractor")
                .or("作业实施单位|分包单位"),
        ],
        RecordKind::Accident => vec![
            Field::new("text", "事故报告|报告全文|报告正文|报告内容|正文|report text|accident report|text")
                .or("事故经过|事件经过|事故简要经过|简要经过|narrative")
                .or("事故描述|事件描述|事故简况|事故概况|事故情况|事故内容|accident description")
                .or("经过|内容|描述|description|content|report")
                .or("summary|abstract")
                .required(),
            Field::new("causes", "事故原因|原因分析|事故原因分析|事件原因|cause analysis").or("原因"),
            Field::new("direct_causes", "直接原因|事故直接原因"),
            Field::new("indirect_causes", "间接原因|事故间接原因"),
            Field::new("title", "事故名称|事件名称|报告名称|事故标题").or("标题|名称"),
            Field::new("date", "事故日期|发生日期|事件日期|accident date|event date")
                .or("事故时间|发生时间|事故发生时间|事件时间")
                .or("日期|date")
                .or("时间|time"),
            bureau.or("事故单位|发生单位|事发单位").or("所属单位|单位|company"),
            Field::new("unit", "作业单位|施工单位|责任单位|contractor"),
            Field::new("accident_type", "事故类型|事件类型").or("事故类别"),
            Field::new("level", "事故等级|事件等级|事故级别"),
        ],
    };
    fields.extend([
        Field::mapped_only("id"),
        Field::new("station", "变电站/线路|变电站或线路|厂站/线路|站线名称")
            .or("变电站|变电站名称|厂站|厂站名称|substation")
            .or("线路名称"),
        Field::new("voltage", "电压等级|voltage level").or("电压|kV"),
    ]);
    fields
}

fn violations(bureau: Field, ontology: &Ontology) -> Vec<Field> {
    let mut fields = vec![
        Field::new("text", "违章内容|违章描述|违章情况|违章事实|违章现象|违章内容描述|违章情况描述|违章行为描述|violation description|violation text|text")
            .or("违章行为|问题描述|存在问题|发现问题|问题内容|隐患描述|隐患内容|finding|findings")
            .or("描述|内容|description|content|details")
            .one_of(),
        Field::new("violated", "是否违章|有无违章|是否存在违章|是否发现违章|has violation|is violation").one_of(),
        Field::new("code", "违章代码|违章编码|典型违章代码|violation code").or("违章条款代码|代码").one_of(),
        Field::new("work", JOB_TEXT).or("作业名称|作业项目|job"),
        Field::new("date", "违章日期|违章时间|violation date")
            .or("检查日期|检查时间|督查日期|督查时间|巡检日期|巡检时间|发现日期|发现时间|inspection date|date inspected")
            .or("发生日期|发生时间|日期|date")
            .or("时间|time"),
        // A ledger with one column for the unit has its bureaus there.
        bureau.or("所属单位|管理单位|被检查单位|受检单位").or("违章单位|责任单位").or("单位|单位名称|company"),
        Field::new("unit", "作业单位|施工单位|承包单位|承包商|外包单位|contractor").or("分包单位").or("").or("违章单位|责任单位"),
        Field::new("worker", "违章人员工号|违章人工号|工号|员工编号|人员编号|employee id|staff id|worker id"),
    ];
    let coded = coded_fields(ontology)
        .filter(|coded| coded.name() != "voltage" && fields.iter().all(|field| field.name() != coded.name()));
    fields.extend(coded.collect_vec());
    fields
}

/// A field for each of the ontology's code lists.
pub fn coded_fields(ontology: &Ontology) -> impl Iterator<Item = Field> {
    ontology.code_lists.iter().map(|list| {
        let (_, exact, vague) = CODED.into_iter().find(|(field, ..)| *field == list.field).unwrap_or_default();
        let field = Field::new(&list.field, &list.label.both().into_iter().chain([exact]).join("|")).or(vague);
        if list.field == "risk_level" { field.unlike(GRID_RISK) } else { field }
    })
}

/// The user's mapping in this module's names: a violation's level is its severity.
pub(super) fn mapping(kind: RecordKind, given: &Mapping) -> Mapping {
    let mut mapping = given.clone();
    if kind == RecordKind::Violation
        && let Some(column) = mapping.columns.remove("level")
    {
        mapping.columns.entry("severity".into()).or_insert(column);
    }
    mapping
}
