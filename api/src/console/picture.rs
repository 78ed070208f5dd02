//! A subgraph laid out in columns and drawn as SVG. Edges run from left to right wherever they can.

use std::collections::VecDeque;

use askama::Template;
use tailboard_safety::explore::{GraphEdge, GraphNode, NodeKind, Subgraph};

use super::ui::Ui;

const NODE_WIDTH: f32 = 200.0;
const NODE_HEIGHT: f32 = 42.0;
const ROW: f32 = 50.0;
const MARGIN: f32 = 16.0;
/// Between columns, with and without labels on the edges.
const GAPS: [f32; 2] = [48.0, 120.0];
/// How much text fits on a node and on an edge, in the widths of a Latin letter.
const NODE_LETTERS: usize = 26;
const EDGE_LETTERS: usize = 18;

/// It carries its own colours and type, so that a saved copy looks the same anywhere.
#[derive(Template)]
#[template(path = "console/picture.html")]
pub(super) struct Picture {
    ui: Ui,
    width: f32,
    height: f32,
    nodes: Vec<Placed>,
    edges: Vec<Curve>,
    partial: bool,
}

impl askama::filters::HtmlSafe for Picture {}

struct Placed {
    kind: NodeKind,
    /// The label uncut.
    whole: String,
    label: String,
    caption: String,
    x: f32,
    y: f32,
    link: Option<String>,
    expanded: bool,
}

struct Curve {
    from: usize,
    to: usize,
    path: String,
    label: String,
    x: f32,
    y: f32,
    anchor: &'static str,
}

impl Placed {
    /// Its fill and its outline.
    fn colours(&self) -> (&'static str, &'static str) {
        match self.kind {
            NodeKind::Record => ("#e4eef1", "#5d8d9b"),
            NodeKind::Fault => ("#eceaf3", "#8a84a8"),
            NodeKind::Words => ("#fbf8ec", "#b3a978"),
            NodeKind::Term | NodeKind::Other => ("#ffffff", "#9aa6ae"),
        }
    }
}

impl Picture {
    /// `link` gives the page that a node leads to, and `expanded` are the IRIs to draw with emphasis.
    pub fn new(ui: &Ui, graph: &Subgraph, expanded: &[String], link: impl Fn(&GraphNode) -> Option<String>) -> Self {
        let mut adjacent = vec![Vec::new(); graph.nodes.len()];
        for edge in &graph.edges {
            adjacent[edge.from].push((edge.to, 1));
            adjacent[edge.to].push((edge.from, -1));
        }
        let gap = GAPS[usize::from(graph.edges.iter().any(|edge| !edge.label.is_empty()))];
        let place = |(node, (column, row)): (&GraphNode, (i32, f32))| Placed {
            label: shortened(&node.label, NODE_LETTERS),
            caption: shortened(&node.caption, NODE_LETTERS + 4),
            x: MARGIN + column as f32 * (NODE_WIDTH + gap),
            y: (MARGIN + row * ROW).round(),
            link: link(node),
            expanded: expanded.contains(&node.id),
            kind: node.kind,
            whole: shortened(&node.label, usize::MAX),
        };
        let nodes: Vec<Placed> = graph.nodes.iter().zip(layout(&adjacent)).map(place).collect();
        let edges = graph.edges.iter().map(|edge| {
            // The label goes at the end that has fewer edges, where it has room.
            curve(&nodes, edge, adjacent[edge.to].len() <= adjacent[edge.from].len())
        });
        let reach = |of: fn(&Placed) -> f32| nodes.iter().map(of).fold(0.0, f32::max) + MARGIN;
        Self {
            ui: ui.clone(),
            width: reach(|node| node.x + NODE_WIDTH + GAPS[0] / 2.0),
            height: reach(|node| node.y + NODE_HEIGHT),
            edges: edges.collect(),
            nodes,
            partial: graph.partial,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }
}

/// Each node's column and row. `adjacent` has each node's neighbours, with +1 along an edge and -1 against it.
fn layout(adjacent: &[Vec<(usize, i32)>]) -> Vec<(i32, f32)> {
    let mut places: Vec<Option<(i32, f32)>> = vec![None; adjacent.len()];
    let mut top = 0.0;
    for start in 0..adjacent.len() {
        if places[start].is_some() {
            continue;
        }
        places[start] = Some((0, 0.0));
        let (mut part, mut queue) = (Vec::new(), VecDeque::from([(start, 0)]));
        while let Some((node, column)) = queue.pop_front() {
            part.push((node, column));
            for &(next, step) in &adjacent[node] {
                if places[next].is_none() {
                    places[next] = Some((column + step, 0.0));
                    queue.push_back((next, column + step));
                }
            }
        }
        let first = part.iter().map(|&(_, column)| column).min().unwrap_or_default();
        let rows = rows(adjacent, &part);
        for (node, column) in part {
            places[node] = Some((column - first, top + rows[node]));
        }
        top += rows.into_iter().fold(0.0, f32::max) + 1.25;
    }
    places.into_iter().flatten().collect()
}

/// Rows for one connected part, from 0: each column in turn moves towards its neighbours, and nodes never overlap.
fn rows(adjacent: &[Vec<(usize, i32)>], part: &[(usize, i32)]) -> Vec<f32> {
    let mut ordered = part.to_vec();
    ordered.sort_by_key(|&(_, column)| column);
    let mut columns: Vec<Vec<usize>> =
        ordered.chunk_by(|a, b| a.1 == b.1).map(|same| same.iter().map(|it| it.0).collect()).collect();
    let mut rows = vec![0.0; adjacent.len()];
    for column in &columns {
        column.iter().enumerate().for_each(|(at, &node)| rows[node] = at as f32 - column.len() as f32 / 2.0);
    }
    let sweep = (1..columns.len()).chain((0..columns.len()).rev()).chain(1..columns.len());
    for at in sweep.collect::<Vec<_>>() {
        let pull = |node: usize| {
            adjacent[node].iter().map(|&(next, _)| rows[next]).sum::<f32>() / adjacent[node].len().max(1) as f32
        };
        columns[at].sort_by(|&a, &b| pull(a).total_cmp(&pull(b)));
        let wanted: Vec<f32> = columns[at].iter().map(|&node| pull(node)).collect();
        columns[at].iter().zip(spread(&wanted)).for_each(|(&node, row)| rows[node] = row);
    }
    let highest = part.iter().map(|&(node, _)| rows[node]).fold(f32::INFINITY, f32::min);
    part.iter().for_each(|&(node, _)| rows[node] -= highest);
    rows
}

/// The rows nearest to the ascending `wanted` that are at least 1 apart, by pooling adjacent violators.
fn spread(wanted: &[f32]) -> Vec<f32> {
    let mut pools: Vec<(f32, usize)> = Vec::new();
    for (at, row) in wanted.iter().enumerate() {
        let (mut sum, mut count) = (row - at as f32, 1);
        while let Some((more, others)) = pools.pop_if(|(more, others)| *more / *others as f32 > sum / count as f32) {
            (sum, count) = (sum + more, count + others);
        }
        pools.push((sum, count));
    }
    let means = pools.into_iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / count as f32, count));
    means.enumerate().map(|(at, mean)| mean + at as f32).collect()
}

fn curve(nodes: &[Placed], edge: &GraphEdge, label_at_end: bool) -> Curve {
    let (from, to) = (&nodes[edge.from], &nodes[edge.to]);
    // An edge leaves by the side that faces the other node, and by the right side within a column.
    let side =
        |node: &Placed, other: &Placed| if other.x < node.x { (node.x, -1.0) } else { (node.x + NODE_WIDTH, 1.0) };
    let ((x1, out), (x2, back)) = (side(from, to), side(to, from));
    let (y1, y2) = (from.y + NODE_HEIGHT / 2.0, to.y + NODE_HEIGHT / 2.0);
    let bend = ((x2 - x1).abs() / 2.0).max(GAPS[0] / 2.0);
    let (x, y, outwards) = if label_at_end { (x2, y2, back) } else { (x1, y1, out) };
    Curve {
        from: edge.from,
        to: edge.to,
        path: format!("M{x1} {y1}C{} {y1} {} {y2} {x2} {y2}", x1 + out * bend, x2 + back * bend),
        label: shortened(&edge.label, EDGE_LETTERS),
        x: x + outwards * 10.0,
        y: y - 5.0,
        anchor: if outwards > 0.0 { "start" } else { "end" },
    }
}

/// `text` cut to `letters` Latin letters' width, in which a Chinese character takes two. XML forbids control characters.
fn shortened(text: &str, letters: usize) -> String {
    let (mut shown, mut width) = (String::new(), 0);
    for character in text.chars().map(|character| if character.is_control() { ' ' } else { character }) {
        width += if character.is_ascii() { 1 } else { 2 };
        if width > letters {
            shown.pop();
            shown.push('…');
            break;
        }
        shown.push(character);
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_nodes_overlap_and_a_tree_runs_left_to_right() {
        let tree = (1..40).map(|node| ((node - 1) / 3, node));
        let mut adjacent = vec![Vec::new(); 45];
        for (from, to) in tree.clone().chain([(41, 40), (40, 42), (42, 41)]) {
            adjacent[from].push((to, 1));
            adjacent[to].push((from, -1));
        }
        let places = layout(&adjacent);
        assert!(tree.into_iter().all(|(from, to)| places[to].0 == places[from].0 + 1));
        for (at, a) in places.iter().enumerate() {
            assert!(a.0 >= 0 && a.1 >= 0.0);
            assert!(places[..at].iter().all(|b| a.0 != b.0 || (a.1 - b.1).abs() > 0.99), "{places:?}");
        }
    }
}
