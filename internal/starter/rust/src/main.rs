//! An ffcheck harness: it translates between ffcheck and your library, and does nothing else.
//!
//! Run it with:  cargo build --release && ffcheck check -- target/release/harness

mod json;
mod protocol;

use protocol::{Error, Network, Program, Rows};

// ======== YOUR LIBRARY: BEGIN ========
// Replace this demo evaluator, keeping a Model that is a Program, and add your crate to Cargo.toml. The demo's checks
// go with it: pass invalid networks on as they are, or ffcheck will test your checks in place of the library's.

use std::collections::{HashMap, HashSet};
use std::f64::consts::{PI, SQRT_2};

use protocol::{Graph, Layer};

/// Keeps its values in slots: the inputs, then one for each neuron.
#[derive(Default)]
struct Model {
    width: usize,
    neurons: Vec<Neuron>,
    outputs: Vec<usize>,
}

struct Neuron {
    edges: Vec<(usize, f64)>,
    bias: f64,
    alpha: f64,
    activate: fn(f64, f64) -> f64,
}

impl Program for Model {
    // The forms are graph, layers, mlp and onnx, and the precisions float64 and float32.
    const HELLO: &'static str = r#"
        "name": "rust-demo", "version": "1", "threads": 1,
        "forms": ["graph", "layers"], "precision": "float64",
        "activations": ["identity", "relu", "leaky_relu", "step", "sigmoid", "tanh",
                        "softplus", "elu", "gelu", "silu", "sin", "gaussian"]"#;

    // Make these the library's tensors, so that converting stays off the clock.
    type Input = Rows;
    type Output = Rows;

    fn load(network: Network) -> Result<Self, Error> {
        let mut model = Self::default();
        match network {
            Network::Graph(graph) => model.add_graph(&graph)?,
            Network::Layers(layers) => model.add_layers(&layers)?,
            Network::Onnx(_) => return Err(Error::Unsupported("the demo reads no ONNX".into())),
        }
        require(model.width > 0 && !model.outputs.is_empty(), "no inputs or no outputs")?;
        Ok(model)
    }

    fn encode(&self, rows: Rows) -> Result<Rows, Error> {
        Ok(rows)
    }

    fn evaluate(&mut self, rows: &Rows) -> Result<Rows, Error> {
        rows.iter().map(|row| self.evaluate_row(row)).collect()
    }

    fn decode(&self, rows: Rows) -> Result<Rows, Error> {
        Ok(rows)
    }
}

impl Model {
    /// Returns the neuron's slot.
    fn add(&mut self, edges: Vec<(usize, f64)>, bias: f64, activation: &str, alpha: f64) -> Result<usize, Error> {
        let activate: fn(f64, f64) -> f64 = match activation {
            "identity" => |x, _| x,
            "relu" => |x, _| x.max(0.0),
            "leaky_relu" => |x, alpha| if x > 0.0 { x } else { alpha * x },
            "step" => |x, _| f64::from(x > 0.0),
            "sigmoid" => |x, _| 1.0 / (1.0 + (-x).exp()),
            "tanh" => |x, _| x.tanh(),
            "softplus" => |x, _| x.max(0.0) + (-x.abs()).exp().ln_1p(),
            "elu" => |x, alpha| if x > 0.0 { x } else { alpha * x.exp_m1() },
            "gelu" => |x, _| x * (erfc(-x / SQRT_2) / 2.0),
            "silu" => |x, _| x / (1.0 + (-x).exp()),
            "sin" => |x, _| x.sin(),
            "gaussian" => |x, _| (-x * x).exp(),
            _ => return Err(Error::Invalid("unknown activation".into())),
        };
        let mut numbers = edges.iter().map(|edge| edge.1).chain([bias, alpha]);
        require(numbers.all(f64::is_finite), "a number is not finite")?;
        self.neurons.push(Neuron { edges, bias, alpha, activate });
        Ok(self.width + self.neurons.len() - 1)
    }

    fn add_graph(&mut self, graph: &Graph) -> Result<(), Error> {
        self.width = graph.inputs.len();
        let inputs: HashMap<_, _> = graph.inputs.iter().zip(0..).collect();
        let labels: HashSet<_> = graph.inputs.iter().chain(&graph.outputs).collect();
        require(labels.len() == self.width + graph.outputs.len(), "a vertex is labelled twice")?;
        let (mut incoming, mut pairs) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for edge in &graph.edges {
            require(pairs.insert((&edge.from, &edge.to)), "an edge is listed twice")?;
            incoming.entry(&edge.to).or_default().push(edge);
        }
        let mut slots = HashMap::new();
        for vertex in &graph.vertices {
            let edges = incoming.remove(&vertex.id).unwrap_or_default();
            let known = edges.iter().all(|edge| slots.contains_key(&edge.from));
            require(known, "a cycle, a wrong order, or an edge from no vertex")?;
            let slot = if let Some(&slot) = inputs.get(&vertex.id) {
                let bare = edges.is_empty() && vertex.activation.is_empty() && vertex.bias == 0.0;
                require(bare, "an input has edges or parameters")?;
                slot
            } else {
                let edges = edges.iter().map(|edge| (slots[&edge.from], edge.weight)).collect();
                self.add(edges, vertex.bias, &vertex.activation, vertex.alpha)?
            };
            require(slots.insert(&vertex.id, slot).is_none(), "a vertex is listed twice")?;
        }
        let named = incoming.is_empty() && labels.iter().all(|id| slots.contains_key(id));
        require(named, "an edge or a label names no vertex")?;
        self.outputs = graph.outputs.iter().map(|id| slots[id]).collect();
        Ok(())
    }

    fn add_layers(&mut self, layers: &[Layer]) -> Result<(), Error> {
        self.width = layers.first().and_then(|layer| layer.weights.first()).map_or(0, Vec::len);
        self.outputs = (0..self.width).collect();
        for Layer { weights, biases, activation, alpha } in layers {
            require(
                !weights.is_empty() && weights.len() == biases.len(),
                "a layer is empty, or its biases do not fit",
            )?;
            let sources = std::mem::take(&mut self.outputs);
            for (row, &bias) in weights.iter().zip(biases) {
                require(row.len() == sources.len(), "a row of weights has the wrong length")?;
                let edges = sources.iter().copied().zip(row.iter().copied()).collect();
                let slot = self.add(edges, bias, activation, *alpha)?;
                self.outputs.push(slot);
            }
        }
        Ok(())
    }

    fn evaluate_row(&self, row: &[f64]) -> Result<Vec<f64>, Error> {
        require(row.len() == self.width, "a row of inputs has the wrong length")?;
        let mut values = row.to_vec();
        for neuron in &self.neurons {
            let sum = neuron.edges.iter().fold(neuron.bias, |sum, &(slot, weight)| sum + weight * values[slot]);
            values.push((neuron.activate)(sum, neuron.alpha));
        }
        Ok(self.outputs.iter().map(|&slot| values[slot]).collect())
    }
}

fn require(condition: bool, message: &str) -> Result<(), Error> {
    condition.then_some(()).ok_or_else(|| Error::Invalid(message.into()))
}

/// A series near 0, and a continued fraction elsewhere. The standard library's is not stable.
fn erfc(x: f64) -> f64 {
    let (a, scale) = (x.abs(), (-x * x).exp() / PI.sqrt());
    if a < 1.5 {
        return 1.0 - 2.0 * x * scale * (1..=30).rfold(1.0, |t, n| 1.0 + t * a * a / (f64::from(n) + 0.5));
    }
    let tail = scale / (1..=100).rfold(1.0, |t, n| a + f64::from(n) / 2.0 / t);
    if x > 0.0 {
        tail
    } else {
        2.0 - tail
    }
}

// ======== YOUR LIBRARY: END ========

fn main() -> std::io::Result<()> {
    protocol::serve::<Model>()
}
