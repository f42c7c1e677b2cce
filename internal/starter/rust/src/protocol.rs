//! ffcheck's protocol. Nothing here needs to change for your library.
#![allow(dead_code)] // a library reads only the forms that it declares

use std::collections::HashMap;
use std::hint::black_box;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::time::Instant;

use crate::json::{self, Json};

pub type Rows = Vec<Vec<f64>>;

/// A network that the library has loaded.
pub trait Program: Sized {
    /// The members of the reply to `hello`: what the library can do. ffcheck sends nothing else.
    const HELLO: &'static str;
    type Input;
    type Output;

    /// The network may be invalid.
    fn load(network: Network) -> Result<Self, Error>;
    /// Makes the library's input from rows, which may have the wrong length. It is off the clock.
    fn encode(&self, rows: Rows) -> Result<Self::Input, Error>;
    /// Only this is timed.
    fn evaluate(&mut self, input: &Self::Input) -> Result<Self::Output, Error>;
    /// Returns a row of outputs for each row of inputs. It is off the clock.
    fn decode(&self, output: Self::Output) -> Result<Rows, Error>;
}

pub enum Error {
    /// The library refused on purpose. `?` makes this of the library's errors.
    Invalid(String),
    /// The library has no way to be handed this.
    Unsupported(String),
    /// An accident. A panic is one too.
    Failed(String),
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Invalid(error.to_string())
    }
}

pub enum Network {
    Graph(Graph),
    /// Also the form `mlp`.
    Layers(Vec<Layer>),
    Onnx(Onnx),
}

pub struct Graph {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub vertices: Vec<Vertex>,
    pub edges: Vec<Edge>,
}

/// An input has no activation, and a bias of 0.
pub struct Vertex {
    pub id: String,
    pub bias: f64,
    pub activation: String,
    pub alpha: f64,
}

pub struct Edge {
    pub from: String,
    pub to: String,
    pub weight: f64,
}

pub struct Layer {
    /// One row for each neuron.
    pub weights: Rows,
    pub biases: Vec<f64>,
    pub activation: String,
    pub alpha: f64,
}

pub struct Onnx {
    pub file: Vec<u8>,
    pub input: String,
    /// The input's, with `None` for the batch.
    pub shape: Vec<Option<usize>>,
    pub output: String,
}

fn string(value: &Json) -> String {
    value.text().to_owned()
}

fn read_rows(rows: &Json) -> Rows {
    rows.list(|row| row.list(Json::number))
}

fn read_network(request: &Json) -> Network {
    let network = request.get("network");
    match request.get("form").text() {
        "onnx" => Network::Onnx(Onnx {
            file: request.get("onnx").bytes(),
            input: string(request.get("input").get("name")),
            shape: request.get("input").get("shape").list(|n| n.text().parse().ok()),
            output: string(request.get("output").get("name")),
        }),
        "graph" => Network::Graph(Graph {
            inputs: network.get("inputs").list(string),
            outputs: network.get("outputs").list(string),
            vertices: network.get("vertices").list(|vertex| Vertex {
                id: string(vertex.get("id")),
                bias: vertex.get("bias").number(),
                activation: string(vertex.get("activation")),
                alpha: vertex.get("alpha").number(),
            }),
            edges: network.get("edges").list(|edge| Edge {
                from: string(edge.get("from")),
                to: string(edge.get("to")),
                weight: edge.get("weight").number(),
            }),
        }),
        _ => Network::Layers(network.get("layers").list(|layer| Layer {
            weights: read_rows(layer.get("weights")),
            biases: layer.get("biases").list(Json::number),
            activation: string(layer.get("activation")),
            alpha: layer.get("alpha").number(),
        })),
    }
}

/// Returns the nanoseconds that the evaluations took, and each batch's last outputs as JSON.
fn measure<P: Program>(program: &mut P, batches: Vec<Rows>, repeat: u64) -> Result<(u128, Vec<String>), Error> {
    let inputs = batches.into_iter().map(|rows| program.encode(rows));
    let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
    let start = Instant::now();
    for _ in 1..repeat {
        for input in &inputs {
            black_box(program.evaluate(black_box(input))?);
        }
    }
    let (mut elapsed, mut outputs) = (start.elapsed(), Vec::new());
    for input in &inputs {
        let start = Instant::now();
        let output = black_box(program.evaluate(input)?);
        elapsed += start.elapsed();
        let rows = program.decode(output)?; // at once: the library may reuse its buffer
        outputs.push(json::array(&rows, |row| json::array(row, json::number)));
    }
    Ok((elapsed.as_nanos(), outputs))
}

/// Returns the members of the reply, each after a comma.
fn answer<P: Program>(request: &Json, programs: &mut HashMap<u32, P>) -> Result<String, Error> {
    let id = request.get("id").number() as u32;
    match (request.get("op").text(), programs.get_mut(&id)) {
        ("hello", _) => Ok(format!(r#","protocol":1,"timing":true,{}"#, P::HELLO.replace(['\r', '\n'], " "))),
        ("load", _) => {
            let network = read_network(request);
            let start = Instant::now();
            programs.insert(id, P::load(network)?);
            Ok(format!(r#","nanoseconds":{}"#, start.elapsed().as_nanos()))
        }
        ("eval", Some(program)) => {
            let (_, outputs) = measure(program, vec![read_rows(request.get("inputs"))], 1)?;
            Ok(format!(r#","outputs":{}"#, outputs[0]))
        }
        ("time", Some(program)) => {
            let repeat = request.get("repeat").number() as u64;
            let (elapsed, outputs) = measure(program, request.get("batches").list(read_rows), repeat)?;
            Ok(format!(r#","nanoseconds":{elapsed},"outputs":[{}]"#, outputs.join(",")))
        }
        ("close", _) => {
            programs.remove(&id);
            Ok(String::new())
        }
        (op, _) => Err(Error::Unsupported(format!("unknown op {op}, or no such network"))),
    }
}

fn refusal(error: Error) -> String {
    let (kind, message) = match error {
        Error::Invalid(message) => ("invalid", message),
        Error::Unsupported(message) => ("unsupported", message),
        Error::Failed(message) => ("failed", message),
    };
    format!(r#","error":{{"kind":"{kind}","message":{}}}"#, json::quote(&message))
}

/// Answers requests until the input ends.
pub fn serve<P: Program>() -> std::io::Result<()> {
    let mut programs = HashMap::new();
    for line in std::io::stdin().lines() {
        let line = line?;
        let request = Json::parse(&mut line.as_str());
        let reply = catch_unwind(AssertUnwindSafe(|| answer::<P>(&request, &mut programs))).unwrap_or_else(|panic| {
            let literal = panic.downcast_ref::<&str>().copied();
            let message = literal.or(panic.downcast_ref::<String>().map(String::as_str));
            Err(Error::Failed(format!("panic: {}", message.unwrap_or_default())))
        });
        let members = reply.unwrap_or_else(refusal);
        println!(r#"{{"seq":{}{members}}}"#, request.get("seq").text());
    }
    Ok(())
}
