//! The namespaces of the graph and the names that code refers to.

macro_rules! namespace {
    ($module:ident, $base:literal $(, $name:ident = $local:literal)* $(,)?) => {
        #[doc = concat!("`", $base, "`")]
        pub mod $module {
            pub const BASE: &str = $base;
            $(pub const $name: oxrdf::NamedNodeRef<'static> = oxrdf::NamedNodeRef::new_unchecked(concat!($base, $local));)*
        }
    };
}

namespace! {
    tb, "https://tailboard.example/ns#",
    TERM_CLASS = "Term", TERM_KIND = "TermKind", ENTITY_TYPE_CLASS = "EntityType", CAUSE_CLASS = "Cause",
    TYPICAL_VIOLATION = "TypicalViolation", CODE_LIST = "CodeList", FACTOR = "Factor", CODE = "Code",
    SCALE_CLASS = "Scale", LEVEL_CLASS = "Level", GRADING_RULE = "GradingRule", KIND = "kind", VERB = "verb",
    READ_AS = "readAs", FOUND_IN = "foundIn", GENERAL = "general", IMPLIES = "implies", PART_OF = "partOf",
    REPLACED_BY = "replacedBy", ORIGIN = "origin", EXAMPLE = "example", CUE = "cue", ALIAS_CODE = "aliasCode",
    RANK = "rank", SERIOUS = "serious", SCALE = "scale", LEVEL = "level", MIN_VOLTAGE = "minVoltage",
    MAX_VOLTAGE = "maxVoltage", EQUIPMENT = "equipment", ACT = "act", MODE = "mode", POSITION = "position",
    EXCEPT = "except", POLARITY = "polarity", ACTION = "action", OBJECT = "object", CONCERNS = "concerns",
    SEVERITY = "severity", PROBLEM_TYPE = "problemType", VIOLATION_TYPE = "violationType", CAUSE = "cause",
    CONTROL = "control", RECORD = "Record", VIOLATION_RECORD = "ViolationRecord", JOB = "Job",
    ACCIDENT = "Accident", MENTION_CLASS = "Mention", EVIDENCE_CLASS = "Evidence", TEXT = "text",
    TITLE = "title", WORK = "work", DATE = "date", BUREAU = "bureau", UNIT = "unit", STATION = "station",
    KILOVOLTS = "kilovolts", VIOLATED = "violated", WORKER = "worker", SAMPLE = "sample",
    MENTIONS = "mentions", ABOUT = "about", TYPICAL = "typical", FINDING = "finding",
    UNIT_CLASS = "Unit", UNIT_NAME = "unitName", PARENT_UNIT = "parentUnit", INSPECTION_TOTAL = "InspectionTotal",
    INSPECTED = "inspected", MONTH = "month", INSPECTIONS = "inspections", BIRTH_YEAR = "birthYear",
    QUALIFICATION = "qualification", MENTION = "mention", EVIDENCE = "evidence",
    TERM = "term", SUPPORTS = "supports", START = "start", END = "end", QUOTE = "quote", ENTITY_TYPE = "entityType",
    NAMES_DEVICE = "device", NEGATION = "negation", PRODUCER = "producer", SCORE = "score", REVIEW = "review", CONDITION = "condition",
    BEHAVIOR = "behavior", RETURN = "return",
    EDGE_TYPE = "edgeType", EDGE_FROM = "edgeFrom", EDGE_TO = "edgeTo", MATCHES_TEXT = "matchesText", MATCHES_TERM = "matchesTerm",
    NEAREST_TO = "nearestTo", NEAREST_COUNT = "nearestCount", SIMILARITY = "similarity",
    ACCIDENT_TYPE = "accidentType", ACCEPTED_CAUSE = "acceptedCause", SENTENCE_CLASS = "Sentence",
    SENTENCE = "sentence", SECTION = "section", IN_SENTENCE = "inSentence",
    WORDING = "wording", QUALIFIER = "qualifier", UNLESS = "unless", PROCEDURE = "Procedure", DEVICE = "Device",
    DEVICE_LINK = "DeviceLink", FROM_DEVICE = "fromDevice", TO_DEVICE = "toDevice",
    POINTS = "points", LISTED_POINTS = "listedPoints", LISTED = "listed", STANDS_FOR = "standsFor",
    PLANNED_JOB = "PlannedJob", DECLARED_LEVEL = "declaredLevel", PROVISIONAL = "provisional",
    ISSUED_BRIEFING = "issuedBriefing", OVERRULING_CLASS = "Overruling", OVERRULING = "overruling",
    CHOSEN_RULE = "chosenRule",
    SAFEGUARD = "safeguard", CUE_CLASS = "Cue", ROLE = "role", WORDS = "words", PATTERN = "pattern", DIRECTION = "direction", MEANS = "means",
    TABLE_NOTE = "TableNote", SHEET_ROW = "sheetRow", HEADINGS = "headings", REMARK = "remark",
    VOLTAGE_BAND = "voltageBand", OTHER_CELL = "otherCell", REFINES = "refines",
    HAZARD_CLASS = "Hazard", WORK_KIND = "WorkKind", OUTCOME = "outcome", WHEN = "when", REQUIRES = "requires",
    EXCEPT_WHEN = "exceptWhen", AGAINST = "against", ESSENTIAL = "essential", HAZARD = "hazard",
    DISTANCE_TABLE_CLASS = "DistanceTable", DISTANCE_TABLE = "distanceTable", SAFETY_DISTANCE = "SafetyDistance",
    METRES = "metres", DUTY = "Duty", LEVEL_NAME = "levelName", CLAUSE = "Clause", CLAUSE_NUMBER = "clauseNumber",
}
namespace! {
    skos, "http://www.w3.org/2004/02/skos/core#",
    PREF_LABEL = "prefLabel", ALT_LABEL = "altLabel", NOTATION = "notation", BROADER = "broader",
    DEFINITION = "definition", IN_SCHEME = "inScheme", CONCEPT = "Concept", NARROWER = "narrower",
}
namespace! {
    term, "https://tailboard.example/term/",
    DE_ENERGISED = "de-energised", NOT_DE_ENERGISED = "not-de-energised", LIVE = "live", NEAR_LIVE = "near-live",
    LINE = "line", LIVE_PART = "live-part", LOW_VOLTAGE_EQUIPMENT = "low-voltage-equipment",
    SECONDARY_EQUIPMENT = "secondary-equipment", SUBSTATION = "substation",
    PRIMARY_EQUIPMENT = "primary-equipment", DISTRIBUTION_EQUIPMENT = "distribution-equipment", CABLE = "cable",
    PROTECTION = "protection", MAIN_TRANSFORMER = "main-transformer", BUSBAR = "busbar", DC_SYSTEM = "dc-system",
    MAIN_TRANSFORMER_PROTECTION = "main-transformer-protection", UPS = "ups", OVERHEAD_LINE = "overhead-line",
    DIFFERENTIAL_PROTECTION = "differential-protection", BACKUP_PROTECTION = "backup-protection",
    DISCONNECT_TAP = "disconnect-tap", TRIP_TEST = "trip-test",
    INSPECT = "inspect", TEST = "test", SAMPLING = "sampling", DEFECT_REMOVAL = "defect-removal",
    FAULT_FINDING = "fault-finding", FAULT_PATROL = "fault-patrol", RETROFIT = "retrofit", SWITCHING = "switching",
    SETTING_CHANGE = "setting-change", SEALING = "sealing", CRANE = "crane", LIFTING = "lifting", CROSS = "cross",
    CROSSING_WORK = "crossing-work", CONFINED_SPACE = "confined-space", CONFINED_SPACE_WORK = "confined-space-work",
    BAY = "bay", PATROL = "patrol", SITE_SURVEY = "site-survey",
}
namespace! { owl, "http://www.w3.org/2002/07/owl#", DEPRECATED = "deprecated" }
namespace! { cell, "https://tailboard.example/cell/" }
namespace! { code, "https://tailboard.example/code/", JOB_RISK = "job-risk" }
namespace! { control, "https://tailboard.example/control/" }
namespace! { cue, "https://tailboard.example/cue/" }
namespace! { entity, "https://tailboard.example/entity-type/" }
namespace! { field, "https://tailboard.example/field/" }
namespace! { graph, "https://tailboard.example/graph/" }
namespace! { hazard, "https://tailboard.example/hazard/" }
namespace! { hfacs, "https://tailboard.example/hfacs/" }
namespace! { part, "https://tailboard.example/part/" }
namespace! {
    profile, "https://tailboard.example/profile/",
    PROFILE = "Profile", COMPANY_PROFILE = "CompanyProfile", BUREAU_PROFILE = "BureauProfile", ASPECT = "ProfileAspect",
    VALUE_CLASS = "ProfileValue", DISTRIBUTION = "Distribution", CONTRIBUTION = "Contribution", INCLUDE = "include",
    SHARE = "share", OF_VALUE = "ofValue", CONTRIBUTES = "contributes", TO_PROFILE = "toProfile", KEY = "key",
    PERIOD = "period", RECORDS = "records", VIOLATIONS = "violations", COUNT = "count", VALUE = "value", RATE = "rate",
    LOW = "low", HIGH = "high", WEIGHT = "weight", CORRECTED = "corrected", INFORMATION = "information",
    TARGET = "target", THRESHOLD = "threshold", WINDOW = "window",
}
namespace! { record, "https://tailboard.example/record/" }
namespace! { rule, "https://tailboard.example/rule/" }
namespace! { tv, "https://tailboard.example/typical-violation/" }
namespace! { work, "https://tailboard.example/work/" }

/// The prefixes that every query may use without declaring them.
pub const PREFIXES: &[(&str, &str)] = &[
    ("cell", cell::BASE),
    ("code", code::BASE),
    ("control", control::BASE),
    ("cue", cue::BASE),
    ("entity", entity::BASE),
    ("field", field::BASE),
    ("graph", graph::BASE),
    ("hazard", hazard::BASE),
    ("hfacs", hfacs::BASE),
    ("owl", owl::BASE),
    ("part", part::BASE),
    ("profile", profile::BASE),
    ("rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
    ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
    ("record", record::BASE),
    ("rule", rule::BASE),
    ("skos", skos::BASE),
    ("tb", tb::BASE),
    ("term", term::BASE),
    ("tv", tv::BASE),
    ("work", work::BASE),
    ("xsd", "http://www.w3.org/2001/XMLSchema#"),
];

/// The IRI for a user's word under `base`. Letters of any script stay readable; all else is percent-encoded.
pub fn mint(base: &str, name: &str) -> oxrdf::NamedNode {
    let mut iri = base.to_owned();
    for c in name.chars() {
        if c.is_alphanumeric() || matches!(c, '-' | '_') {
            iri.push(c);
        } else {
            iri.extend(c.encode_utf8(&mut [0; 4]).bytes().map(|byte| format!("%{byte:02X}")));
        }
    }
    oxrdf::NamedNode::new_unchecked(iri)
}

/// The word that [`mint`] made an IRI from, if the IRI is under `base`.
pub fn unmint(base: &str, iri: &str) -> Option<String> {
    let mut parts = iri.strip_prefix(base)?.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (hex, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(hex, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok()
}
