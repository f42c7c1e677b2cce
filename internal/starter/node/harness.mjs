// An ffcheck harness: it translates between ffcheck and your library, and does nothing else.
//
// Run it with:  ffcheck check -- node harness.mjs

import { Buffer } from "node:buffer";
import console from "node:console";
import process from "node:process";
import { createInterface } from "node:readline";

/**
 * @typedef {{activation?: string, alpha?: number}} Activated
 * @typedef {Activated & {id: string, bias?: number}} Vertex An input has only an id.
 * @typedef {{from: string, to: string, weight: number}} Edge
 * @typedef {{inputs: string[], outputs: string[], vertices: Vertex[], edges: Edge[]}} Graph
 * @typedef {Activated & {weights: number[][], biases: number[]}} Layer One row of weights per neuron.
 * @typedef {{onnx: Uint8Array, input: {name: string, shape: number[]}, output: {name: string}}} Onnx -1 is the batch.
 * @typedef {Graph & {layers: Layer[]} & Onnx} Network It has the keys of its form only.
 */

/** Throw this for a network that the library has no way to be handed. */
class Unsupported extends Error {}

// ======== YOUR LIBRARY: BEGIN ========
// Replace this demo evaluator, keeping hello, isRejection, load, encode and evaluate; the last three may be async.
// Its checks go with it: pass invalid networks on as they are, or ffcheck will test your checks in
// place of the library's.

/** @param {number} x */
function erfc(x) {
  const a = Math.abs(x);
  const scale = Math.exp(-a * a) / Math.sqrt(Math.PI);
  let t = 1;
  if (a < 1.5) {
    for (let n = 30; n > 0; n--) t = 1 + (t * a * a) / (n + 0.5); // a series
    return 1 - 2 * x * t * scale;
  }
  for (let n = 100; n > 0; n--) t = a + n / 2 / t; // a continued fraction
  return x > 0 ? scale / t : 2 - scale / t;
}

/** @type {Record<string, (x: number, alpha: number) => number>} */
const activations = {
  identity: (x) => x,
  relu: (x) => Math.max(x, 0),
  leaky_relu: (x, alpha) => (x > 0 ? x : alpha * x),
  step: (x) => (x > 0 ? 1 : 0),
  sigmoid: (x) => 1 / (1 + Math.exp(-x)),
  tanh: (x) => Math.tanh(x),
  softplus: (x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))),
  elu: (x, alpha) => (x > 0 ? x : alpha * Math.expm1(x)),
  gelu: (x) => x * (erfc(-x / Math.SQRT2) / 2),
  silu: (x) => x / (1 + Math.exp(-x)),
  sin: (x) => Math.sin(x),
  gaussian: (x) => Math.exp(-x * x),
};

/** What the library can do. ffcheck sends nothing else. */
const hello = {
  name: "node-demo",
  version: "1",
  forms: ["graph", "layers"], // one or more of graph, layers, mlp, onnx
  precision: "float64", // or float32
  activations: Object.keys(activations),
  threads: 1,
};

class Invalid extends Error {}

/**
 * Says whether the library threw this on purpose. Any other error is an accident.
 * @param {unknown} error
 */
const isRejection = (error) => error instanceof Invalid;

/** @type {(condition: unknown, message: string) => asserts condition} */
const need = (condition, message) => {
  if (!condition) throw new Invalid(message);
};

/**
 * @param {number[]} sources
 * @param {number[]} weights
 * @param {number} bias
 * @param {Activated} owner
 */
function neuron(sources, weights, bias, { activation = "", alpha = 0 }) {
  need(Object.hasOwn(activations, activation), "unknown activation");
  need([...weights, bias, alpha].every(Number.isFinite), "a number is not finite");
  return { sources, weights, bias, activate: activations[activation], alpha };
}

/** @param {Graph} graph */
function loadGraph({ inputs, outputs, vertices, edges }) {
  /** @type {Map<string, Map<string, number>>} */
  const incoming = new Map(vertices.map((vertex) => [vertex.id, new Map()]));
  const labels = [...inputs, ...outputs];
  need(inputs.length && outputs.length, "no inputs or no outputs");
  need(incoming.size === vertices.length, "a vertex is listed twice");
  need(new Set(labels).size === labels.length, "a vertex is labelled twice");
  need(labels.every((id) => incoming.has(id)), "a label names no vertex");
  for (const { from, to, weight } of edges) {
    const into = incoming.get(to);
    need(into && !into.has(from), "an edge ends at no vertex, or is listed twice");
    into.set(from, weight);
  }
  const slots = new Map(inputs.map((id, i) => [id, i]));
  const slot = (/** @type {string} */ id) => Number(slots.get(id));
  const seen = new Set();
  const neurons = [];
  for (const vertex of vertices) {
    const into = incoming.get(vertex.id) ?? new Map();
    const sources = [...into.keys()];
    need(sources.every((id) => seen.has(id)), "a cycle, a wrong order, or an edge from no vertex");
    seen.add(vertex.id);
    if (slots.has(vertex.id)) {
      need(into.size === 0 && vertex.bias === undefined, "an input has edges or parameters");
    } else {
      neurons.push(neuron(sources.map(slot), [...into.values()], vertex.bias ?? 0, vertex));
      slots.set(vertex.id, slots.size);
    }
  }
  return { width: inputs.length, neurons, outputs: outputs.map(slot) };
}

/** @param {Layer[]} layers */
function loadLayers(layers) {
  const width = layers[0]?.weights[0]?.length;
  need(width, "no layers or no inputs");
  let sources = Array.from({ length: width }, (_, i) => i);
  const neurons = [];
  for (const layer of layers) {
    const { weights, biases } = layer;
    need(weights.length && weights.length === biases.length, "a layer is empty, or its biases do not fit");
    const first = width + neurons.length;
    for (const [i, row] of weights.entries()) {
      need(row.length === sources.length, "a row of weights has the wrong length");
      neurons.push(neuron(sources, row, biases[i], layer));
    }
    sources = weights.map((_, i) => first + i);
  }
  return { width, neurons, outputs: sources };
}

/**
 * Returns the library's model of a network, which may be invalid.
 * @param {string} form
 * @param {Network} network
 */
function load(form, network) {
  return form === "graph" ? loadGraph(network) : loadLayers(network.layers);
}

/**
 * Returns what evaluate takes, such as a tensor. A benchmark leaves this step off the clock.
 * @param {ReturnType<typeof load>} model
 * @param {number[][]} rows
 */
function encode(model, rows) {
  return rows;
}

/**
 * Returns a row of outputs for each row of inputs, as arrays or typed arrays.
 * @param {ReturnType<typeof load>} model
 * @param {ReturnType<typeof encode>} rows
 */
function evaluate({ width, neurons, outputs }, rows) {
  return rows.map((row) => {
    need(row.length === width, "a row of inputs has the wrong length");
    const values = [...row];
    for (const { sources, weights, bias, activate, alpha } of neurons) {
      let sum = bias;
      for (let i = 0; i < sources.length; i++) sum += weights[i] * values[sources[i]];
      values.push(activate(sum, alpha));
    }
    return outputs.map((i) => values[i]);
  });
}

// ======== YOUR LIBRARY: END ========

/**
 * Turns "NaN", "Infinity" and "-Infinity" into the numbers that they stand for.
 * @param {any} network
 * @returns {Network}
 */
function readNumbers(network) {
  for (const part of network.layers ?? [...network.vertices, ...network.edges]) {
    for (const key of ["weight", "bias", "alpha"]) if (key in part) part[key] = Number(part[key]);
    part.weights &&= part.weights.map((/** @type {unknown[]} */ row) => row.map(Number));
    part.biases &&= part.biases.map(Number);
  }
  return network;
}

/** @param {ArrayLike<number>[]} rows */
const writeNumbers = (rows) => rows.map((row) => Array.from(row, (y) => (Number.isFinite(y) ? y : String(y))));

const models = new Map();

/** @param {any} request */
async function answer({ op, id, form, network, onnx, input, output, inputs, batches = [], repeat }) {
  const model = models.get(id);
  network &&= readNumbers(network);
  if (form === "onnx") network = { onnx: Buffer.from(onnx, "base64"), input, output };
  const encoded = (/** @type {number[][]} */ rows) => (typeof encode === "function" ? encode(model, rows) : rows);
  let start = process.hrtime.bigint();
  const elapsed = () => Number(process.hrtime.bigint() - start);
  switch (op) {
    case "hello":
      return { protocol: 1, timing: true, ...hello };
    case "load":
      models.set(id, await load(form, network));
      return { nanoseconds: elapsed() };
    case "eval":
      return { outputs: writeNumbers(await evaluate(model, await encoded(inputs))) };
    case "time": {
      const copies = [];
      for (const rows of repeat > 1 ? structuredClone(batches) : []) copies.push(await encoded(rows));
      start = process.hrtime.bigint();
      for (let round = 1; round < repeat; round++) {
        for (const batch of copies) {
          const rows = evaluate(model, batch);
          if (rows instanceof Promise) await rows;
        }
      }
      let nanoseconds = elapsed();
      const outputs = [];
      for (const original of batches) {
        const batch = await encoded(original); // afresh, in case the library has overwritten it
        start = process.hrtime.bigint();
        const rows = await evaluate(model, batch);
        nanoseconds += elapsed();
        outputs.push(writeNumbers(rows)); // off the clock, and before the library can reuse its buffer
      }
      return { nanoseconds, outputs };
    }
    case "close":
      models.delete(id);
      return {};
    default:
      throw new Unsupported(`unknown op ${op}`);
  }
}

console.log = console.error; // a logged object must not be taken for a reply
for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const reply = await answer(request).catch((error) => {
    const kind = error instanceof Unsupported ? "unsupported" : isRejection(error) ? "invalid" : "failed";
    if (kind === "failed") console.error(error);
    return { error: { kind, message: String(error) } };
  });
  process.stdout.write(JSON.stringify({ seq: request.seq, ...reply }) + "\n");
}
