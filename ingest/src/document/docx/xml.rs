//! One part of a Word file as a tree, with names less their prefixes.

use std::io::BufRead;

use quick_xml::XmlVersion;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};

use crate::Problem;
use crate::document::too_long;

/// The tree is walked recursively, so its depth is bounded.
const MOST_DEPTH: usize = 200;
const MOST_ELEMENTS: usize = 3_000_000;

#[derive(Default)]
pub(super) struct Element {
    pub name: String,
    pub children: Vec<Element>,
    pub text: String,
    attributes: Vec<(String, String)>,
}

impl Element {
    /// A nameless element that holds the part's root.
    pub fn parse(part: impl BufRead) -> Result<Self, Problem> {
        let mut reader = quick_xml::Reader::from_reader(part);
        reader.config_mut().expand_empty_elements = true;
        let (mut current, mut parents, mut buffer, mut count) = (Self::default(), Vec::new(), Vec::new(), 0);
        loop {
            buffer.clear();
            match reader.read_event_into(&mut buffer).map_err(Problem::damaged)? {
                Event::Start(_) if parents.len() == MOST_DEPTH => return Err(Problem::damaged("nested too deeply")),
                Event::Start(_) if count == MOST_ELEMENTS => return Err(too_long()),
                Event::Start(start) => {
                    count += 1;
                    parents.push(std::mem::replace(&mut current, Self::opened(&start)?));
                }
                Event::End(_) => {
                    let parent = parents.pop().ok_or_else(|| Problem::damaged("an end without a start"))?;
                    let child = std::mem::replace(&mut current, parent);
                    current.children.push(child);
                }
                Event::Text(text) if current.name == "t" => current.text.push_str(&text.xml10_content()),
                Event::GeneralRef(entity) => match entity.resolve_char_ref().map_err(Problem::damaged)? {
                    Some(character) => current.text.push(character),
                    None => current.text.push_str(resolve_predefined_entity(&entity).unwrap_or_default()),
                },
                Event::Eof if parents.is_empty() => return Ok(current),
                Event::Eof => return Err(Problem::damaged("cut short")),
                _ => {}
            }
        }
    }

    fn opened(start: &BytesStart<'_>) -> Result<Self, Problem> {
        let mut element = Self { name: start.local_name().as_ref().to_owned(), ..Self::default() };
        for attribute in start.attributes().with_checks(false) {
            let attribute = attribute.map_err(Problem::damaged)?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(Problem::damaged)?;
            element.attributes.push((attribute.key.local_name().as_ref().to_owned(), value.into_owned()));
        }
        Ok(element)
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// The element at a path of names such as `pPr/numPr`.
    pub fn at(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, |element, name| element.children.iter().find(|child| child.name == name))
    }

    /// The `val` of the element at a path.
    pub fn value(&self, path: &str) -> Option<&str> {
        self.at(path)?.attribute("val")
    }

    /// Whether the switch at a path is on, if it is there at all.
    pub fn switch(&self, path: &str) -> Option<bool> {
        Some(!matches!(self.at(path)?.attribute("val"), Some("0" | "false" | "off")))
    }

    /// The first element of this name at any depth.
    pub fn find(&self, name: &str) -> Option<&Self> {
        self.children.iter().find_map(|child| if child.name == name { Some(child) } else { child.find(name) })
    }
}
