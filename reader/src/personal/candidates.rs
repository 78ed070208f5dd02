//! The stretches of a text that could be a name, and the evidence about each.
//!
//! The main evidence is the *gain*: how much likelier the text is with the stretch as a name than as jieba cuts it into
//! dictionary words. 王建国 gains much over 王|建国; 高处 gains nothing. The words on either side give the rest.

use std::ops::Range;

use jieba_rs::Tag;
use tailboard_text::is_han;

use super::lexicon::{JIEBA, LEXICON, count, is_tagged_person, log_probability};

/// The log probability of a character that no known name has in that place.
const UNSEEN: f32 = -11.5;
/// With less gain than this, no context makes a stretch a name.
const LEAST_GAIN: f32 = -9.0;
/// The log probability of the commonest word, which bounds that of what is left of a word that a name cuts.
const COMMONEST_WORD: f32 = -4.2;
/// From this count on, a word that the dictionary does not give to people is not a name.
pub(super) const COMMON_COUNT: usize = 300;
const LONGEST_BY_SOUND: usize = 8;

/// A feature's name, in three parts so that none has to be allocated.
pub(super) type Feature<'a> = [&'a str; 3];

pub(super) struct Candidate<'a> {
    pub range: Range<usize>,
    /// Scaled to lie near -2 to 2, so that one learning rate suits all.
    pub features: Vec<(Feature<'a>, f32)>,
}

/// One way to read a stretch as a name.
struct Shape {
    range: Range<usize>,
    /// `surname` and a given name, or spelt by `sound`.
    family: &'static str,
    /// The family with the name's length.
    kind: &'static str,
    /// Log probabilities: of the whole name, of its first character, and of the least likely of the rest.
    whole: f32,
    first: f32,
    rarest: f32,
}

fn shapes_at(chars: &[char], start: usize) -> Vec<Shape> {
    let spelling = |at: usize| LEXICON.spelling(&chars[at..=at]);
    let may_name = |at: usize| chars.get(at).is_some_and(|&c| LEXICON.may_name(c));
    let mut shapes = Vec::new();
    if !may_name(start) {
        return shapes;
    }
    for given in (start + 1..=start + 2).filter(|&given| may_name(given)) {
        let Some(first) = LEXICON.spelling(&chars[start..given]).surname else { continue };
        // 赵师傅 is a surname alone, which `short_forms` finds.
        if LEXICON.addresses.at_start(&chars[given..]).is_some() {
            continue;
        }
        let shape = |end, kind, rest, rarest| Shape {
            range: start..end,
            family: "surname",
            kind,
            whole: first + rest,
            first,
            rarest,
        };
        // Three Chinese names in ten have one given character: ln 0.3 = -1.2, and ln 0.7 = -0.4.
        let only = spelling(given).last.unwrap_or(UNSEEN);
        shapes.push(shape(given + 1, "surname+1", only - 1.2, only));
        if may_name(given + 1) {
            let (middle, last) = (spelling(given).middle.unwrap_or(UNSEEN), spelling(given + 1).last.unwrap_or(UNSEEN));
            shapes.push(shape(given + 2, "surname+2", middle + last - 0.4, middle.min(last)));
        }
    }
    if let Some([first, ..]) = spelling(start).sounds {
        // About one name in twelve is spelt by sound.
        let (mut so_far, mut rarest) = (first - 2.5, first);
        for at in start + 1..chars.len().min(start + LONGEST_BY_SOUND) {
            let Some([_, inner, last]) = spelling(at).sounds else { break };
            let (range, kind) = (start..at + 1, ["sound2", "sound3", "sound4+"][(at - start - 1).min(2)]);
            shapes.push(Shape { range, family: "sound", kind, whole: so_far + last, first, rarest: rarest.min(last) });
            (so_far, rarest) = (so_far + inner, rarest.min(inner));
        }
    }
    shapes
}

/// A folded text, cut into dictionary words.
pub(super) struct Sentence<'a> {
    text: &'a str,
    chars: &'a [char],
    /// The byte at which each character starts, and the text's length.
    bytes: Vec<usize>,
    words: Vec<Tag<'a>>,
    /// For each character, its place in `words`.
    word_at: Vec<usize>,
    ordinary: Vec<Range<usize>>,
}

impl<'a> Sentence<'a> {
    /// `text` is `chars` joined.
    pub fn new(text: &'a str, chars: &'a [char]) -> Self {
        let words = JIEBA.tag(text, false);
        let word_at = (0..chars.len()).map(|at| words.partition_point(|word| word.end <= at)).collect();
        let bytes = text.char_indices().map(|(byte, _)| byte).chain([text.len()]).collect();
        Self { text, chars, bytes, words, word_at, ordinary: LEXICON.ordinary_words(chars) }
    }

    /// In order of their starts.
    pub fn candidates(&self) -> Vec<Candidate<'a>> {
        let shapes = (0..self.chars.len()).flat_map(|start| shapes_at(self.chars, start));
        shapes.filter(|shape| !self.is_in_ordinary_words(&shape.range)).filter_map(|shape| self.weigh(&shape)).collect()
    }

    /// Whether a range is only part of a longer word that is no name, as 高峰 in 高峰期.
    pub fn is_in_longer_word(&self, range: &Range<usize>) -> bool {
        let word = &self.words[self.word_at[range.start]];
        let holds = |outer: &Range<usize>| outer.start <= range.start && range.end <= outer.end && outer != range;
        self.ordinary.iter().any(holds)
            || holds(&(word.start..word.end)) && !is_tagged_person(word.tag) && range.len() == 2
    }

    /// Whether a range is only the end of one word and the start of the next, as 于国 in 关于国有.
    pub fn straddles_words(&self, range: &Range<usize>) -> bool {
        matches!(self.words_over(range), [first, second] if first.start < range.start && second.end > range.end)
    }

    /// Whether ordinary words take up all of a range, as 地段 and 两端 do of 段两端.
    fn is_in_ordinary_words(&self, range: &Range<usize>) -> bool {
        range.clone().all(|at| self.ordinary.iter().any(|word| word.contains(&at)))
    }

    fn slice(&self, range: Range<usize>) -> &'a str {
        &self.text[self.bytes[range.start]..self.bytes[range.end]]
    }

    /// The words that a range touches.
    fn words_over(&self, range: &Range<usize>) -> &[Tag<'a>] {
        &self.words[self.word_at[range.start]..=self.word_at[range.end - 1]]
    }

    /// The range with the words that it cuts, and their neighbours, which may take up what is left of those.
    fn surroundings(&self, range: &Range<usize>) -> Range<usize> {
        let (first, last) = (self.word_at[range.start], self.word_at[range.end - 1]);
        let first = first.saturating_sub(usize::from(self.words[first].start < range.start));
        let last = (last + usize::from(self.words[last].end > range.end)).min(self.words.len() - 1);
        self.words[first].start..self.words[last].end
    }

    fn weigh(&self, shape: &Shape) -> Option<Candidate<'a>> {
        let Shape { range, kind, .. } = shape;
        let (name, words) = (self.slice(range.clone()), self.words_over(range));
        let entry = self.entry(shape);
        let is_first_word = words.len() == 1 && words[0].start == range.start;
        let is_one_word = is_first_word && words[0].end == range.end;
        // The dictionary has compounds that begin with a famous name, such as 马克思主义.
        let heads_compound = is_first_word && range.len() > 2 && words[0].tag != "ns";
        let mut features = vec![(["bias", *kind, ""], 1.0), (["bias", "", ""], 1.0)];
        match entry {
            Some(tag @ ("nr" | "nrt")) if is_one_word || heads_compound => features.extend([
                ([*kind, "listed", tag], 1.0),
                ([*kind, "listed", "spelling"], (shape.whole + 14.0) / 4.0),
                ([*kind, "listed", "rarest"], (shape.rarest + 7.0) / 2.0),
                ([*kind, "listed", "count"], (count(name) as f32).ln() / 4.0),
                ([*kind, "listed", "first"], (shape.first + 5.0) / 2.0),
                ([*kind, "listed", "share"], self.share_of_first(shape)),
            ]),
            _ if is_one_word && count(name) >= COMMON_COUNT => return None,
            _ => {
                self.add_gain(shape, &mut features)?;
                features.push(([*kind, "word", entry.unwrap_or("none")], 1.0));
            }
        }
        if entry.is_some() {
            // The entry may be a scrap of a sentence, so the name is also weighed against its pieces.
            let splits = (range.start + 1..range.end)
                .map(|at| self.likelihood(range.start..at) + self.likelihood(at..range.end));
            let gain = shape.whole - splits.fold(f32::MIN, f32::max);
            features.push(([*kind, "gain", "over-pieces"], gain.clamp(LEAST_GAIN, 10.0) / 4.0));
        }
        self.add_form(shape, &mut features);
        self.add_context(shape, &mut features);
        Some(Candidate { range: range.clone(), features })
    }

    /// The class under which the dictionary has the stretch as one word.
    fn entry(&self, shape: &Shape) -> Option<&'a str> {
        let name = self.slice(shape.range.clone());
        let words = JIEBA.has_word(name).then(|| JIEBA.tag(name, false))?;
        // The dictionary files some plain names under places and times.
        let is_plain_name = shape.kind == "surname+2"
            && shape.whole > -17.5
            && shape.first > -5.5
            && LEXICON.places.at_end(&self.chars[shape.range.clone()]).is_none();
        Some(match &words[..] {
            _ if is_plain_name => "nr",
            [word] => class_of(word),
            _ => "rare",
        })
    }

    /// The log probability of a stretch as dictionary words.
    fn likelihood(&self, range: Range<usize>) -> f32 {
        JIEBA.cut(self.slice(range), false).iter().map(|word| log_probability(word.word)).sum()
    }

    /// How much more often the first character begins a name than it is a word.
    fn share_of_first(&self, shape: &Shape) -> f32 {
        (shape.first - log_probability(self.slice(shape.range.start..shape.range.start + 1)) - 4.0) / 2.0
    }

    /// Adds the evidence for a stretch that the dictionary does not list as a person; none if it is hopeless.
    fn add_gain(&self, shape: &Shape, features: &mut Vec<(Feature<'a>, f32)>) -> Option<()> {
        let Shape { range, kind, family, .. } = shape;
        let as_words = |words: &[Tag<'_>]| words.iter().map(|word| log_probability(word.word)).sum::<f32>();
        let words = self.words_over(range);
        let (cuts_first, cuts_last) = (words[0].start < range.start, words[words.len() - 1].end > range.end);
        let cuts = usize::from(cuts_first) + usize::from(cuts_last);
        if shape.whole + COMMONEST_WORD * cuts as f32 - as_words(words) < LEAST_GAIN {
            return None;
        }
        let around = self.surroundings(range);
        let as_name = self.likelihood(around.start..range.start) + shape.whole + self.likelihood(range.end..around.end);
        let gain = Some(as_name - as_words(self.words_over(&around))).filter(|gain| *gain >= LEAST_GAIN)?;
        let band = ["-9", "-6", "-3", "0", "3", "6", "9", "12"][(((gain - LEAST_GAIN) / 3.0) as usize).min(7)];
        let cut = ["none", "first", "last", "both"][usize::from(cuts_first) + 2 * usize::from(cuts_last)];
        features.extend([
            ([*kind, "gain", ""], gain.min(10.0) / 4.0),
            ([*family, "gain", band], 1.0),
            ([*family, "cuts", cut], 1.0),
            ([*kind, "first", ""], (shape.first + 5.0) / 2.0),
            ([*kind, "rarest", ""], (shape.rarest + 7.0) / 2.0),
        ]);
        if *family == "surname" {
            features.push(([*kind, "share", ""], self.share_of_first(shape)));
            // A character that is hardly ever a word, as 埙, is likely in a name though no known name has it.
            let given = (range.start + 1..range.end).map(|at| log_probability(self.slice(at..at + 1)));
            features.push(([*kind, "rarest", "as-word"], (given.fold(0.0, f32::min) + 11.0) / 2.0));
        }
        for word in words.iter().filter(|word| word.end - word.start > 1 && (word.start..word.end) != *range) {
            let is_cut = word.start < range.start || word.end > range.end;
            let how = match (is_cut, word.start <= range.start) {
                (true, true) => "cuts-first",
                (true, false) => "cuts-later",
                (false, true) => "holds-first",
                (false, false) => "holds-later",
            };
            features.push(([*family, how, class_of(word)], 1.0));
        }
        Some(())
    }

    /// Adds what the word lists say about the stretch itself.
    fn add_form(&self, shape: &Shape, features: &mut Vec<(Feature<'a>, f32)>) {
        let (range, name) = (&shape.range, &self.chars[shape.range.clone()]);
        let crosses = |word: &Range<usize>| {
            word.start < range.end && range.start < word.end && (word.start <= range.start || word.end > range.end)
        };
        let flags = [
            ("made-of-parts", shape.family == "sound" && LEXICON.is_made_of_parts(name)),
            ("famous", LEXICON.famous.contains(name)),
            ("crosses-ordinary", self.ordinary.iter().any(crosses)),
            ("ends-as-place", LEXICON.places.at_end(name).is_some()),
        ];
        features.extend(flags.into_iter().filter(|(_, holds)| *holds).map(|(flag, _)| ([shape.family, flag, ""], 1.0)));
    }

    /// The words before and after a range, as they are cut once it is taken out.
    fn neighbours(&self, range: &Range<usize>) -> [Option<Tag<'a>>; 2] {
        let around = self.surroundings(range);
        let previous = match range.start.checked_sub(1) {
            Some(_) if around.start < range.start => JIEBA.tag(self.slice(around.start..range.start), false).pop(),
            at => at.map(|at| self.words[self.word_at[at]].clone()),
        };
        let next = if around.end > range.end {
            JIEBA.tag(self.slice(range.end..around.end), false).into_iter().next()
        } else {
            self.word_at.get(range.end).map(|&word| self.words[word].clone())
        };
        [previous, next]
    }

    fn add_context(&self, shape: &Shape, features: &mut Vec<(Feature<'a>, f32)>) {
        let Shape { range, kind, family, .. } = shape;
        let (before, after) = (&self.chars[..range.start], &self.chars[range.end..]);
        let [previous, next] = self.neighbours(range);
        let [previous, next] = [previous, next].map(|word| Neighbour::new(word.as_ref()));

        let gap = role_gap(before);
        let lead = LEXICON.leads.at_end(before).filter(|&length| length >= previous.length);
        features.push(match (gap, lead) {
            (Some(_), _) => (["before", "role", ""], 1.0),
            (None, Some(length)) => (["before", "lead", size(length)], 1.0),
            (None, None) => (["before", previous.class, size(previous.length)], 1.0),
        });
        let classes = [("place", &LEXICON.places), ("deed", &LEXICON.deeds), ("title", &LEXICON.titles)];
        let cues = classes.into_iter().filter_map(|(class, words)| Some((words.at_start(after)?, class)));
        let cue = cues.filter(|&(length, _)| length > 1 || length >= next.length).max_by_key(|&(length, _)| length);
        let (length, class) = cue.unwrap_or((next.length, next.class));
        features.push((["after", class, size(length)], 1.0));

        let flags = [
            (["label", "", ""], gap.is_some_and(|gap| gap.contains(&':'))),
            (["alone", *kind, ""], previous.length == 0 && next.length == 0),
            (["role", "closed", ""], gap.is_some() && next.length == 0),
            (["voltage", "before", ""], before.ends_with(&['k', 'v']) || before.ends_with(&['千', '伏'])),
            (["voltage", "after", *kind], begins_with_voltage(after)),
        ];
        features.extend(flags.into_iter().filter(|(_, holds)| *holds).map(|(flag, _)| (flag, 1.0)));

        // A stranded character that is more at home in names than alone suggests that the name is longer.
        let is_by_sound = *family == "sound";
        let belonging = |in_name: Option<f32>, at: usize| {
            (in_name.unwrap_or(-13.0) - log_probability(self.slice(at..at + 1))).clamp(-2.0, 4.0) / 2.0 + 1.0
        };
        if next.length == 1 {
            features.push((["after", "word", self.slice(range.end..range.end + 1)], 1.0));
            let spelling = LEXICON.spelling(&after[..1]);
            let in_name = if is_by_sound { spelling.sounds.map(|[.., last]| last) } else { spelling.last };
            features.push(([*kind, "next", ""], belonging(in_name, range.end)));
        }
        if previous.length == 1 {
            features.push((["before", "word", self.slice(range.start - 1..range.start)], 1.0));
            let spelling = LEXICON.spelling(&before[before.len() - 1..]);
            let as_sound = spelling.sounds.filter(|_| is_by_sound).map(|[first, ..]| first);
            let in_name = spelling.surname.into_iter().chain(as_sound).reduce(f32::max);
            features.push(([*family, "previous", ""], belonging(in_name, range.start - 1)));
        }
    }
}

/// The word beside a name.
struct Neighbour<'a> {
    class: &'a str,
    /// 0 for what is not Chinese, and for the text's edge.
    length: usize,
}

impl<'a> Neighbour<'a> {
    fn new(word: Option<&Tag<'a>>) -> Self {
        let length = word.filter(|word| word.word.starts_with(is_han)).map_or(0, |word| word.end - word.start);
        Self { class: word.map_or("mark", class_of), length }
    }
}

/// If a text ends in a role, the colon and blanks after it.
pub(super) fn role_gap(before: &[char]) -> Option<&[char]> {
    let gap = before.iter().rev().take(4).take_while(|c| " \t:(".contains(**c)).count();
    let (lead, gap) = before.split_at(before.len() - gap);
    LEXICON.roles.at_end(lead).map(|_| gap)
}

/// Whether a folded text begins as 110kv and ±800千伏 do, which often follow a station's name.
fn begins_with_voltage(text: &[char]) -> bool {
    let figures = text.iter().take(6).take_while(|c| c.is_ascii_digit() || "± ".contains(**c)).count();
    figures > 0 && matches!(text[figures..], ['k', 'v', ..] | ['千', '伏', ..])
}

fn size(length: usize) -> &'static str {
    ["", "1", "2+"][length.min(2)]
}

/// A word's part of speech, coarsely, or the kind of mark that it is.
fn class_of<'a>(word: &Tag<'a>) -> &'a str {
    match word.word.chars().next().unwrap_or(' ') {
        '、' | ':' | '(' | ')' | '《' | '》' | ',' => word.word,
        c if c.is_ascii_digit() => "number",
        c if !is_han(c) => {
            if c.is_alphabetic() {
                "letters"
            } else {
                "mark"
            }
        }
        _ => match word.tag {
            "nrfg" => "nr",
            "nr" | "nrt" | "ns" | "nz" | "nt" => word.tag,
            tag => tag.get(..1).unwrap_or("x"),
        },
    }
}
