//! Searching a column's texts for words in place. spareval would copy and fold each text once for every word.

use oxrdf::vocab::xsd;
use oxrdf::{Literal, TermRef, Variable};
use spargebra::algebra::{Expression, Function};

use super::dataset::Terms;
use crate::dictionary::NO_TERM;

/// `CONTAINS(LCASE(STR(?text)), "word")`, or several of those on one variable joined by `||`.
pub(super) struct WordSearch {
    pub variable: Variable,
    words: Vec<String>,
}

impl WordSearch {
    pub fn of(expression: &Expression) -> Option<Self> {
        if let Expression::Or(left, right) = expression {
            let (left, right) = (Self::of(left)?, Self::of(right)?);
            let words = [left.words, right.words].concat();
            return (left.variable == right.variable).then_some(Self { variable: left.variable, words });
        }
        let [text, Expression::Literal(word)] = arguments(expression, &Function::Contains)? else { return None };
        let text = arguments(arguments(text, &Function::LCase)?.first()?, &Function::Str)?;
        let [Expression::Variable(variable)] = text else { return None };
        (word.datatype() == xsd::STRING).then(|| Self { variable: variable.clone(), words: vec![word.value().into()] })
    }

    /// Its value for each of these terms. None unless all that are bound are plain strings.
    pub fn values(&self, terms: &Terms<'_>, texts: impl Iterator<Item = u32>) -> Option<Vec<u32>> {
        let verdicts = [false, true].map(|verdict| terms.id(Literal::from(verdict).as_ref().into()));
        // Chinese characters have no case, so folding a text neither makes nor breaks a match of them.
        let is_caseless = self.words.iter().flat_map(|word| word.chars()).all(|c| ('一'..='\u{9fff}').contains(&c));
        let holds = |text: &str| self.words.iter().any(|word| text.contains(word.as_str()));
        let verdict = |term: TermRef<'_>| match term {
            TermRef::Literal(text) if text.datatype() == xsd::STRING => {
                let found = if is_caseless { holds(text.value()) } else { holds(&text.value().to_lowercase()) };
                Some(verdicts[usize::from(found)])
            }
            _ => None,
        };
        texts.map(|id| if id == NO_TERM { Some(NO_TERM) } else { terms.with_term(id, verdict) }).collect()
    }
}

fn arguments<'e>(expression: &'e Expression, function: &Function) -> Option<&'e [Expression]> {
    match expression {
        Expression::FunctionCall(called, arguments) if called == function => Some(arguments),
        _ => None,
    }
}
