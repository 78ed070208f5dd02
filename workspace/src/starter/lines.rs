//! A three-way merge of a text by its lines, as `diff3` makes it.

/// Past this many pairs of lines two texts are not compared, and so not merged.
const MOST_PAIRS: usize = 25_000_000;

/// The text with the changes of both `own` and `later` to `earlier`; none if they change the same lines differently.
pub(super) fn merge_lines(earlier: &str, own: &str, later: &str) -> Option<String> {
    let [earlier, own, later] = [earlier, own, later].map(|text| text.lines().collect::<Vec<_>>());
    let (in_own, in_later) = (common_lines(&earlier, &own)?, common_lines(&earlier, &later)?);
    let kept_by_both = (0..earlier.len()).filter_map(|at| Some([at, in_own[at]?, in_later[at]?]));
    let (mut merged, mut starts) = (Vec::new(), [0; 3]);
    for ends in kept_by_both.chain([[earlier.len(), own.len(), later.len()]]) {
        let (was, ours, theirs) = (&earlier[starts[0]..ends[0]], &own[starts[1]..ends[1]], &later[starts[2]..ends[2]]);
        if ours == was {
            merged.extend(theirs);
        } else if theirs == was || theirs == ours {
            merged.extend(ours);
        } else if was.is_empty() && ends[0] == earlier.len() {
            // Both added to the end.
            merged.extend(theirs.iter().chain(ours));
        } else {
            return None;
        }
        merged.extend(earlier.get(ends[0]));
        starts = ends.map(|end| end + 1);
    }
    Some(merged.into_iter().flat_map(|line: &&str| [*line, "\n"]).collect())
}

/// For each line of `first`, its place in `second` if it is in their longest common subsequence.
fn common_lines(first: &[&str], second: &[&str]) -> Option<Vec<Option<usize>>> {
    if first.len() * second.len() > MOST_PAIRS {
        return None;
    }
    // The length of that subsequence from each pair of places on.
    let mut lengths = vec![vec![0u16; second.len() + 1]; first.len() + 1];
    for row in (0..first.len()).rev() {
        for column in (0..second.len()).rev() {
            lengths[row][column] = match first[row] == second[column] {
                true => lengths[row + 1][column + 1] + 1,
                false => lengths[row + 1][column].max(lengths[row][column + 1]),
            };
        }
    }
    let (mut places, mut row, mut column) = (vec![None; first.len()], 0, 0);
    while row < first.len() && column < second.len() {
        if first[row] == second[column] {
            places[row] = Some(column);
            (row, column) = (row + 1, column + 1);
        } else if lengths[row + 1][column] >= lengths[row][column + 1] {
            row += 1;
        } else {
            column += 1;
        }
    }
    Some(places)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_to_different_lines_are_both_kept() {
        let merge = |texts: [&str; 3]| {
            let [earlier, own, later] = texts.map(|text| text.replace(' ', "\n"));
            merge_lines(&earlier, &own, &later).map(|merged| merged.trim().replace('\n', " "))
        };
        assert_eq!(merge(["a b c d", "A b c d", "a b d e"]).as_deref(), Some("A b d e"));
        assert_eq!(merge(["a b", "a B", "a B"]).as_deref(), Some("a B"));
        assert_eq!(merge(["a", "a own", "a later"]).as_deref(), Some("a later own"));
        assert_eq!(merge(["a b c", "a B c", "a c"]), None);
    }
}
