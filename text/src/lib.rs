//! Spans, folding, sentences, dictionaries, negation and quantities for Chinese safety text.
