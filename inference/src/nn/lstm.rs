//! A bidirectional LSTM over sequences that lie end to end, as one operation with its own backward pass.

use candle_core::Tensor;
use rten_simd::SimdUnaryOp;
use rten_vecmath::{Sigmoid, Tanh};

use super::{Init, Linear, Params, Values, fused};
use crate::Result;
use crate::kernels::{Packed, extents, matrix, product, vectorised};

/// A one-layer BiLSTM. Gates are in PyTorch's order: input, forget, cell, output.
pub struct BiLstm {
    input: Linear,
    recurrent: Tensor,
    /// Each direction's share of `recurrent`, once that can no longer change.
    packed: Option<[Packed; 2]>,
}

impl BiLstm {
    /// The layer `name`, with `hidden` units each way.
    pub fn new(params: &Params, name: &str, inputs: usize, hidden: usize) -> Result<Self> {
        let bound = (hidden as f32).sqrt().recip();
        let input = Linear::new(params, &format!("{name}.input"), inputs, 8 * hidden)?;
        let recurrent = params.get(&format!("{name}.recurrent"), &[8 * hidden, hidden], Init::Uniform(bound))?;
        Ok(Self { input, packed: params.settled.then(|| pack(&recurrent)).transpose()?, recurrent })
    }

    /// Each token's forward state, then its backward state.
    pub fn forward(&self, input: &Tensor, lengths: &[usize]) -> Result<Tensor> {
        let gates = self.input.forward(input)?;
        match &self.packed {
            Some(packed) => recur(&gates, &self.recurrent, packed, lengths),
            None => bilstm(&gates, &self.recurrent, lengths),
        }
    }
}

fn pack(recurrent: &Tensor) -> Result<[Packed; 2]> {
    let (hidden, weights) = (recurrent.dim(1)?, Values::of(recurrent)?);
    let (forward, backward) = weights.split_at(weights.len() / 2);
    Ok([forward, backward].map(|own| Packed::new(matrix(own, hidden).transposed())))
}

/// The recurrence alone. `gates` is `[tokens, 8 × hidden]`, the input's share of both directions' gates, and
/// `recurrent` is `[8 × hidden, hidden]`.
pub fn bilstm(gates: &Tensor, recurrent: &Tensor, lengths: &[usize]) -> Result<Tensor> {
    recur(gates, recurrent, &pack(recurrent)?, lengths)
}

fn recur(gates: &Tensor, recurrent: &Tensor, packed: &[Packed; 2], lengths: &[usize]) -> Result<Tensor> {
    let (tokens, hidden) = (gates.dim(0)?, recurrent.dim(1)?);
    let inputs: &[f32] = &Values::of(gates)?;
    let run = |side| Direction::run(side, lengths, hidden, inputs, &packed[side]);
    let directions: [Direction; 2] = rayon::join(|| run(0), || run(1)).into();
    let mut output = vec![0.0; tokens * 2 * hidden];
    directions.iter().for_each(|direction| direction.scatter(&direction.states, &mut output, hidden));
    fused([gates, recurrent], output, (tokens, 2 * hidden), move |pass| {
        let differentiate = |side: usize| directions[side].differentiate(pass.inputs[1], pass.gradient);
        let gradients: [_; 2] = rayon::join(|| differentiate(0), || differentiate(1)).into();
        let (mut of_gates, mut of_weights) = (vec![0.0; tokens * 8 * hidden], Vec::new());
        for (direction, (gates, weights)) in directions.iter().zip(gradients) {
            direction.scatter(&gates, &mut of_gates, 4 * hidden);
            of_weights.extend(weights);
        }
        [of_gates, of_weights]
    })
}

/// One direction's run. Its buffers are in step order: every sequence's first token, longest sequence first, then
/// every second token, and so on. The sequences still running at a step are thus a prefix of the step before.
struct Direction {
    side: usize,
    hidden: usize,
    /// The input row at each place.
    rows: Vec<usize>,
    /// The first place of each step, and the end.
    steps: Vec<usize>,
    /// After their activations.
    gates: Vec<f32>,
    cells: Vec<f32>,
    states: Vec<f32>,
}

impl Direction {
    fn run(side: usize, lengths: &[usize], hidden: usize, inputs: &[f32], weights: &Packed) -> Self {
        let mut sequences = extents(lengths);
        sequences.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
        let (mut rows, mut steps) = (Vec::new(), vec![0]);
        for step in 0..sequences.first().map_or(0, |rows| rows.len()) {
            let running = sequences.iter().take_while(|rows| rows.len() > step);
            rows.extend(running.map(|rows| if side == 0 { rows.start + step } else { rows.end - 1 - step }));
            steps.push(rows.len());
        }
        let zeros = vec![0.0; rows.len() * hidden];
        let mut this = Self { side, hidden, rows, steps, gates: Vec::new(), cells: zeros.clone(), states: zeros };
        this.gates = this.gather(inputs, 4 * hidden);

        for step in 0..this.steps.len() - 1 {
            let (first, end) = (this.steps[step], this.steps[step + 1]);
            let before = step.checked_sub(1).map(|step| this.steps[step]);
            let gates = &mut this.gates[first * 4 * hidden..end * 4 * hidden];
            if let Some(before) = before {
                weights.add_product(&this.states[before * hidden..][..(end - first) * hidden], gates);
            }
            let (past, cells) = this.cells[..end * hidden].split_at_mut(first * hidden);
            if let Some(before) = before {
                cells.copy_from_slice(&past[before * hidden..][..cells.len()]);
            }
            let states = this.states[first * hidden..].chunks_mut(hidden);
            for ((gates, cell), state) in gates.chunks_mut(4 * hidden).zip(cells.chunks_mut(hidden)).zip(states) {
                Sigmoid {}.map_mut(&mut gates[..2 * hidden]);
                Tanh {}.map_mut(&mut gates[2 * hidden..3 * hidden]);
                Sigmoid {}.map_mut(&mut gates[3 * hidden..]);
                let [input, forget, candidate, output] = [0, 1, 2, 3].map(|gate| &gates[gate * hidden..][..hidden]);
                for (((cell, input), forget), candidate) in cell.iter_mut().zip(input).zip(forget).zip(candidate) {
                    *cell = *cell * forget + input * candidate;
                }
                state.copy_from_slice(cell);
                Tanh {}.map_mut(state);
                state.iter_mut().zip(output).for_each(|(state, output)| *state *= output);
            }
        }
        this
    }

    /// The gradients of the gates, in step order, and of the recurrent weights.
    fn differentiate(&self, weights: &[f32], gradient: &[f32]) -> (Vec<f32>, Vec<f32>) {
        let hidden = self.hidden;
        let weights = Packed::new(matrix(self.own(weights), hidden));
        let mut of_states = self.gather(gradient, hidden);
        let mut of_gates = vec![0.0; self.gates.len()];
        let mut squashed = self.cells.clone();
        Tanh {}.map_mut(&mut squashed);
        // One row for each sequence, carried back through its steps.
        let mut of_cells = vec![0.0; self.steps.get(1).map_or(0, |sequences| sequences * hidden)];
        let (mut earlier_states, zeros) = (vec![0.0; self.states.len()], vec![0.0; hidden]);
        for step in (0..self.steps.len() - 1).rev() {
            let (first, end) = (self.steps[step], self.steps[step + 1]);
            let before = step.checked_sub(1).map(|step| self.steps[step]);
            for (sequence, place) in (first..end).enumerate() {
                let earlier_cell = before.map_or(&zeros[..], |before| &self.cells[(before + sequence) * hidden..]);
                differentiate_cell(
                    [earlier_cell, &squashed[place * hidden..], &of_states[place * hidden..]],
                    &self.gates[place * 4 * hidden..],
                    &mut of_cells[sequence * hidden..][..hidden],
                    &mut of_gates[place * 4 * hidden..],
                );
            }
            if let Some(before) = before {
                let earlier = before * hidden..(before + end - first) * hidden;
                earlier_states[first * hidden..end * hidden].copy_from_slice(&self.states[earlier.clone()]);
                weights.add_product(&of_gates[first * 4 * hidden..end * 4 * hidden], &mut of_states[earlier]);
            }
        }
        let of_weights = product(matrix(&of_gates, 4 * hidden).transposed(), matrix(&earlier_states, hidden));
        (of_gates, of_weights)
    }

    fn own<'a>(&self, weights: &'a [f32]) -> &'a [f32] {
        &weights[self.side * weights.len() / 2..][..weights.len() / 2]
    }

    /// This direction's half of each row, in step order.
    fn gather(&self, both: &[f32], width: usize) -> Vec<f32> {
        self.rows.iter().map(|row| &both[(2 * row + self.side) * width..][..width]).collect::<Vec<_>>().concat()
    }

    fn scatter(&self, own: &[f32], both: &mut [f32], width: usize) {
        for (row, values) in self.rows.iter().zip(own.chunks(width)) {
            both[(2 * row + self.side) * width..][..width].copy_from_slice(values);
        }
    }
}

/// One token's step backwards: fills `of_gates`, and turns `of_cell` into the gradient of the earlier cell.
fn differentiate_cell(rows: [&[f32]; 3], gates: &[f32], of_cell: &mut [f32], of_gates: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            let hidden = of_cell.len();
            let (earlier_cell, squashed, of_state) = (&rows[0][..hidden], &rows[1][..hidden], &rows[2][..hidden]);
            let gate = |index: usize| &gates[index * hidden..][..hidden];
            let (input, forget, candidate, output) = (gate(0), gate(1), gate(2), gate(3));
            let (of_input, rest) = of_gates.split_at_mut(hidden);
            let (of_forget, rest) = rest.split_at_mut(hidden);
            let (of_candidate, rest) = rest.split_at_mut(hidden);
            let of_output = &mut rest[..hidden];
            for u in 0..hidden {
                let cell = of_cell[u] + of_state[u] * output[u] * (1.0 - squashed[u] * squashed[u]);
                of_input[u] = cell * candidate[u] * input[u] * (1.0 - input[u]);
                of_forget[u] = cell * earlier_cell[u] * forget[u] * (1.0 - forget[u]);
                of_candidate[u] = cell * input[u] * (1.0 - candidate[u] * candidate[u]);
                of_output[u] = of_state[u] * squashed[u] * output[u] * (1.0 - output[u]);
                of_cell[u] = cell * forget[u];
            }
        },
    );
}
