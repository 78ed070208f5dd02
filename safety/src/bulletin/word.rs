//! The bulletin as a Word file: numbered sections, a line to sign, and the overdue items as an annex.

use tailboard_ingest::WordFile;
use tailboard_text::say;

use super::{Bulletin, Section, Topic};
use crate::Result;

impl Bulletin {
    /// The bytes of a Word file.
    pub fn to_docx(&self) -> Result<Vec<u8>> {
        let (language, mut file) = (self.language, WordFile::new(10.5).with_page_numbers());
        let annex = self.sections.iter().find(|section| section.topic == Topic::Overdue && !section.rows.is_empty());
        file.title(&self.title);
        for ((section, numeral), number) in self.sections.iter().zip("一二三四五六七八九十".chars()).zip(1..)
        {
            let heading = &section.heading;
            file.heading(&say!(language, "{numeral}、{heading}", "{number}. {heading}"));
            if annex.is_some_and(|annex| annex.topic == section.topic) {
                file.paragraph(
                    &(section.paragraphs.concat() + language.pick("清单见附件。", " The annex lists them.")),
                );
            } else {
                section.write(&mut file);
            }
        }
        file.signature(
            language.pick("签发：＿＿＿＿＿＿　　日期：＿＿＿＿＿＿", "Signed: ____________    Date: ____________"),
        );
        if let Some(Section { widths, rows, .. }) = annex {
            file.heading(language.pick("附件：超期未整改清单", "Annex: overdue violations"));
            file.table(widths, rows);
        }
        Ok(file.to_docx()?)
    }
}

impl Section {
    fn write(&self, file: &mut WordFile) {
        if self.rows.is_empty() {
            return self.paragraphs.iter().for_each(|text| file.paragraph(text));
        }
        self.paragraphs.iter().for_each(|text| file.lead_in(text));
        self.chart.iter().for_each(|(title, values)| file.bar_chart(title, values));
        // Without rates, the months' table would only repeat their chart.
        if !(self.topic == Topic::Trend && self.chart.is_some() && self.widths.len() == 2) {
            file.table(&self.widths, &self.rows);
        }
    }
}
