//! Which columns hold personal details.

use tailboard_ingest::header_key;

const ANYWHERE: &str = "姓名 电话 手机 联系方式 身份证 证件号 工号 员工编号 人员编号 邮箱 住址 微信 签名 签字 名单 出生日期 \
    phone mobile email passport birthdate dateofbirth";
/// Headers that end so name people: 工作负责人, 违章人员, 安全员.
const ENDINGS: &str = "人 员 者 班长 队长 站长 所长 组长 经理 领导 司机 专责 \
    firstname lastname fullname surname personname employeename workername staffname contactname inspectorname \
    employeeid staffid workerid employeenumber reportedby inspectedby approvedby";
const WHOLE: &str = "name names person employee worker staff inspector supervisor foreman reporter violator victim contact \
    crewleader tel ssn idnumber idcard";

/// Whether a header is that of names, telephone numbers or identity numbers.
pub fn is_personal_column(header: &str) -> bool {
    let own = header.split(['(', '（']).next().unwrap_or(header);
    let (key, bare) = (header_key(header), header_key(own));
    // 是否外包人员 and 死亡人数（人） are about people, and name none.
    let is_count = ["是否", "有无"].iter().any(|word| key.contains(word)) || bare.ends_with('数');
    !is_count
        && (ANYWHERE.split_whitespace().any(|word| key.contains(word))
            || ENDINGS.split_whitespace().any(|word| bare.ends_with(word))
            || WHOLE.split_whitespace().any(|word| bare == word))
}
