/* An int8 evaluator, which takes the place of the marked part of harness.c:
 *
 *   cc -O2 -DQUANTIZED -o harness harness.c -lm && ffcheck check -- ./harness
 *
 * Put your kernel in place of dense. What follows it only translates, and refuses what the kernel cannot be handed. */
#include <stdint.h>

#define MOST_WIDTH 256
#define MOST_DEPTH 8
#define QUOTE(x) #x
#define TEXT_OF(x) QUOTE(x)

/* If your kernel shifts without adding a half, add \"rounding\":\"down\". */
static const char HELLO[] =
    "\"name\":\"c-int8-demo\",\"version\":\"1\",\"threads\":1,"
    "\"forms\":[\"quantized\"],\"precision\":\"int8\",\"per_channel\":true,"
    "\"activations\":[\"identity\",\"relu\",\"relu6\"],"
    "\"limits\":{\"width\":" TEXT_OF(MOST_WIDTH) ",\"depth\":" TEXT_OF(MOST_DEPTH) "}";

struct layer {
    size_t inputs, outputs;
    int32_t input_zero, output_zero, least, most; /* the activation is the clamp from least to most */
    int8_t *weights;                              /* a row for each neuron */
    struct neuron {
        int32_t bias, multiplier, shift; /* a sum is scaled by multiplier / 2^shift */
    } *neurons;
};

/* The kernel: one row through one layer, in integers alone. */
static void dense(const struct layer *l, const int8_t *x, int8_t *y) {
    for (size_t i = 0; i < l->outputs; i++) {
        const struct neuron *n = &l->neurons[i];
        int32_t products = 0;
        for (size_t j = 0; j < l->inputs; j++) products += l->weights[i * l->inputs + j] * (x[j] - l->input_zero);
        int64_t scaled = ((int64_t)n->bias + products) * n->multiplier;
        int64_t value = ((scaled + (INT64_C(1) << (n->shift - 1))) >> n->shift) + l->output_zero;
        y[i] = (int8_t)(value < l->least ? l->least : value > l->most ? l->most : value);
    }
}

struct model {
    size_t depth, outputs; /* the rest of the harness reads outputs */
    struct layer layers[MOST_DEPTH];
};

#define HOLDS(condition, message) \
    if (!(condition)) return refuse("unsupported", message)

/* Splits a real multiplier into 31 bits and a shift, as a converter does. */
static bool set_multiplier(struct neuron *n, double real) {
    int exponent;
    HOLDS(real >= 0x1p-32 && real < 0x1p30, "no shift gives that multiplier");
    n->multiplier = (int32_t)ldexp(frexp(real, &exponent), 31);
    n->shift = 31 - exponent;
    return true;
}

static bool load_layer(struct layer *l, const struct json *layer, const struct json *input) {
    const struct json *rows = get(layer, "weights"), *biases = get(layer, "biases");
    const struct json *scales = get(layer, "weight_scales"), *output = get(layer, "output");
    const char *activation = get(layer, "activation")->text;
    double scale = get(output, "scale")->number;
    bool relu6 = strcmp(activation, "relu6") == 0, relu = relu6 || strcmp(activation, "relu") == 0;
    HOLDS(relu || strcmp(activation, "identity") == 0, "no such activation");
    HOLDS(rows->count && rows->count <= MOST_WIDTH && l->inputs <= MOST_WIDTH, "a layer is empty, or too wide");
    HOLDS(biases->count == rows->count && (scales->count == 1 || scales->count == rows->count), "biases or scales do not fit");
    l->outputs = rows->count;
    l->input_zero = (int32_t)get(input, "zero_point")->number;
    l->output_zero = (int32_t)get(output, "zero_point")->number;
    l->weights = zeros(l->outputs * l->inputs, sizeof *l->weights);
    l->neurons = zeros(l->outputs, sizeof *l->neurons);
    for (size_t i = 0; i < l->outputs; i++) {
        HOLDS(rows->items[i].count == l->inputs, "a row of weights has the wrong length");
        for (size_t j = 0; j < l->inputs; j++) {
            HOLDS(fabs(rows->items[i].items[j].number) <= INT8_MAX, "a weight is no int8");
            l->weights[i * l->inputs + j] = (int8_t)rows->items[i].items[j].number;
        }
        HOLDS(biases->items[i].number >= INT32_MIN && biases->items[i].number <= INT32_MAX, "a bias is no int32");
        l->neurons[i].bias = (int32_t)biases->items[i].number;
        double real = get(input, "scale")->number * scales->items[i % scales->count].number / scale;
        if (!set_multiplier(&l->neurons[i], real)) return false;
    }
    l->least = relu ? l->output_zero : INT8_MIN;
    l->most = relu6 ? (int32_t)fmin(l->output_zero + round(6 / scale), INT8_MAX) : INT8_MAX;
    return true;
}

static bool load(struct model *m, const char *form, const struct json *network) {
    (void)form;
    const struct json *layers = get(network, "layers"), *input = get(network, "input");
    HOLDS(layers->count && layers->count <= MOST_DEPTH, "no layers, or too many");
    const struct json *first = get(&layers->items[0], "weights");
    m->outputs = first->count ? first->items[0].count : 0;
    for (; m->depth < layers->count; m->depth++) {
        struct layer *l = &m->layers[m->depth];
        l->inputs = m->outputs;
        if (!load_layer(l, &layers->items[m->depth], input)) return false;
        m->outputs = l->outputs;
        input = get(&layers->items[m->depth], "output");
    }
    return true;
}

static bool encode(struct model *m, struct row *x, size_t rows) {
    for (struct row *row = x; row < x + rows; row++) {
        HOLDS(row->count == m->layers[0].inputs, "the kernel takes no length");
        int8_t *bytes = row->encoded = zeros(row->count, sizeof *bytes);
        for (size_t i = 0; i < row->count; i++) bytes[i] = (int8_t)row->values[i];
    }
    return true;
}
#define HAS_ENCODE

static bool evaluate(struct model *m, const struct row *x, size_t rows, double *y) {
    for (const struct row *row = x; row < x + rows; row++) {
        int8_t buffers[2][MOST_WIDTH];
        const int8_t *values = row->encoded;
        for (size_t l = 0; l < m->depth; l++) {
            dense(&m->layers[l], values, buffers[l % 2]);
            values = buffers[l % 2];
        }
        for (size_t i = 0; i < m->outputs; i++) *y++ = values[i];
    }
    return true;
}

static void unload(struct model *m) {
    for (struct layer *l = m->layers; l < m->layers + MOST_DEPTH; l++) free(l->weights), free(l->neurons);
}
