//! A Word file's charts, in DrawingML (ECMA-376, part 1, 21.2). Their figures are in the chart, and in no workbook.

use super::{RELATIONSHIPS, escaped};

pub(super) const MEDIA_TYPE: &str = "application/vnd.openxmlformats-officedocument.drawingml.chart+xml";
const DRAWING: &str = "http://schemas.openxmlformats.org/drawingml/2006";
/// Drawings are measured in English Metric Units, of which a twentieth of a point has this many.
const UNITS_PER_TWIP: usize = 635;
const UNITS_PER_MILLIMETRE: usize = 36_000;
/// The bytes of UTF-8 labels that fit side by side, which is about 50 Chinese characters.
const BYTES_ACROSS: usize = 150;

/// Whether the labels are too long to stand under columns, so that the bars must lie.
fn lies(values: &[(String, f64)]) -> bool {
    values.iter().any(|(label, _)| label.len() * values.len() > BYTES_ACROSS)
}

/// The paragraph that shows the chart with the relationship `rId{number}`. `width` is in twentieths of a point.
pub(super) fn placed(number: usize, name: &str, values: &[(String, f64)], width: usize) -> String {
    let (name, width) = (escaped(name), width * UNITS_PER_TWIP);
    let height = UNITS_PER_MILLIMETRE * if lies(values) { 16 + 6 * values.len() } else { 55 };
    format!(
        r#"<w:p><w:pPr><w:spacing w:line="240" w:lineRule="auto"/></w:pPr><w:r><w:drawing>
<wp:inline xmlns:wp="{DRAWING}/wordprocessingDrawing"><wp:extent cx="{width}" cy="{height}"/>
<wp:docPr id="{number}" name="chart {number}" descr="{name}"/>
<a:graphic xmlns:a="{DRAWING}/main"><a:graphicData uri="{DRAWING}/chart">
<c:chart xmlns:c="{DRAWING}/chart" xmlns:r="{RELATIONSHIPS}" r:id="rId{number}"/>
</a:graphicData></a:graphic></wp:inline></w:drawing></w:r></w:p>"#
    )
}

/// The part of a chart with one bar for each value. Each shows its figure, so there is no axis of values.
pub(super) fn bars(name: &str, values: &[(String, f64)]) -> String {
    let name = escaped(name);
    let (direction, order, label_side, value_side) =
        if lies(values) { ("bar", "maxMin", "l", "t") } else { ("col", "minMax", "b", "l") };
    let labels = points(values.iter().map(|(label, _)| escaped(label)));
    let numbers = points(values.iter().map(|(_, value)| value.to_string()));
    format!(
        r#"<c:chartSpace xmlns:c="{DRAWING}/chart" xmlns:a="{DRAWING}/main"><c:roundedCorners val="0"/><c:chart>
<c:title><c:tx><c:rich><a:bodyPr/><a:p><a:r><a:rPr sz="1000" b="0"/><a:t>{name}</a:t></a:r></a:p></c:rich></c:tx>
<c:overlay val="0"/></c:title>
<c:plotArea><c:barChart><c:barDir val="{direction}"/><c:grouping val="clustered"/><c:varyColors val="0"/>
<c:ser><c:idx val="0"/><c:order val="0"/><c:spPr><a:solidFill><a:srgbClr val="3F6E8C"/></a:solidFill></c:spPr>
<c:dLbls><c:dLblPos val="outEnd"/><c:showLegendKey val="0"/><c:showVal val="1"/><c:showCatName val="0"/>
<c:showSerName val="0"/><c:showPercent val="0"/><c:showBubbleSize val="0"/></c:dLbls>
<c:cat><c:strLit>{labels}</c:strLit></c:cat><c:val><c:numLit><c:formatCode>General</c:formatCode>{numbers}</c:numLit></c:val>
</c:ser><c:gapWidth val="60"/><c:axId val="1"/><c:axId val="2"/></c:barChart>
<c:catAx><c:axId val="1"/><c:scaling><c:orientation val="{order}"/></c:scaling><c:delete val="0"/>
<c:axPos val="{label_side}"/><c:majorTickMark val="none"/>
<c:minorTickMark val="none"/><c:tickLblPos val="nextTo"/><c:crossAx val="2"/></c:catAx>
<c:valAx><c:axId val="2"/><c:scaling><c:min val="0"/></c:scaling><c:delete val="1"/><c:axPos val="{value_side}"/><c:crossAx val="1"/>
<c:crossBetween val="between"/></c:valAx></c:plotArea></c:chart><c:spPr><a:ln><a:noFill/></a:ln></c:spPr>
<c:txPr><a:bodyPr/><a:p><a:pPr><a:defRPr sz="800"/></a:pPr></a:p></c:txPr></c:chartSpace>"#
    )
}

fn points(texts: impl ExactSizeIterator<Item = String>) -> String {
    let count = format!(r#"<c:ptCount val="{}"/>"#, texts.len());
    let point = |(at, text)| format!(r#"<c:pt idx="{at}"><c:v>{text}</c:v></c:pt>"#);
    [count].into_iter().chain(texts.enumerate().map(point)).collect()
}
