/* An ffcheck harness: it translates between ffcheck and your library, and does nothing else.
 *
 * Run it with:  cc -O2 -o harness harness.c -lm && ffcheck check -- ./harness
 * For an int8 kernel, add -DQUANTIZED, and edit int8.h in place of the marked part.
 */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A JSON value. A string keeps its escapes: ffcheck always spells the same string the same way. */
struct json {
    const char *key, *text;
    double number;
    size_t count;
    struct json *items;
    size_t size; /* only for "onnx", whose text is the model's bytes */
};

struct row {
    size_t count;
    double *values;
    void *encoded; /* for encode to set; the harness frees it */
};

/* Returns an object's member. A missing one is 0, "" or an empty array. */
static const struct json *get(const struct json *object, const char *key) {
    static const struct json missing = {"", "", 0, 0, NULL, 0};
    for (size_t i = 0; i < object->count; i++)
        if (strcmp(object->items[i].key, key) == 0) return &object->items[i];
    return &missing;
}

static void *checked(void *memory) {
    if (memory) return memory;
    perror("harness");
    exit(1);
}

/* It leaves no room to spare, which would hide an overrun from a sanitizer. */
static void *zeros(size_t count, size_t size) { return checked(count ? calloc(count, size) : malloc(1)); }

static const char *error_kind, *error_message;

/* Records an error, and returns false. The kind is "invalid" if the library rejected its arguments on
 * purpose, "unsupported" if it has no way to be handed them, and "failed" for an accident. */
static bool refuse(const char *kind, const char *message) {
    error_kind = kind;
    error_message = message;
    return false;
}

#ifdef QUANTIZED
#include "int8.h"
#else
/* ======== YOUR LIBRARY: BEGIN ======== */
/* Replace this demo evaluator, keeping HELLO, struct model and its outputs, load, encode, evaluate and unload. Its
 * checks go with it: pass invalid networks on as they are, or ffcheck will test yours in place of the library's.
 * Where your kernel's types cannot hold a network or a row (ragged, say), refuse it as "unsupported". */

/* What the library can do. ffcheck sends nothing else. The forms are graph, layers, mlp and onnx. Precisions are
 * such as float32, float16 and q8.8. For fixed buffers, add \"limits\":{\"width\":32,\"depth\":4}. */
static const char HELLO[] =
    "\"name\":\"c-demo\",\"version\":\"1\",\"threads\":1,"
    "\"forms\":[\"graph\",\"layers\"],\"precision\":\"float64\","
    "\"activations\":[\"identity\",\"relu\",\"leaky_relu\",\"step\",\"sigmoid\",\"tanh\","
    "\"softplus\",\"elu\",\"gelu\",\"silu\",\"sin\",\"gaussian\"]";

enum activation { IDENTITY, RELU, LEAKY_RELU, STEP, SIGMOID, TANH, SOFTPLUS, ELU, GELU, SILU, SIN, GAUSSIAN, UNKNOWN };
static const char *const NAMES[] = {"identity", "relu", "leaky_relu", "step", "sigmoid", "tanh",
                                    "softplus", "elu",  "gelu",       "silu", "sin",     "gaussian"};

static double activate(enum activation activation, double x, double alpha) {
    switch (activation) {
    case RELU: return x > 0 ? x : 0;
    case LEAKY_RELU: return x > 0 ? x : alpha * x;
    case STEP: return x > 0;
    case SIGMOID: return 1 / (1 + exp(-x));
    case TANH: return tanh(x);
    case SOFTPLUS: return fmax(x, 0) + log1p(exp(-fabs(x)));
    case ELU: return x > 0 ? x : alpha * expm1(x);
    case GELU: return x * (erfc(-x / sqrt(2)) / 2);
    case SILU: return x / (1 + exp(-x));
    case SIN: return sin(x);
    case GAUSSIAN: return exp(-x * x);
    default: return x;
    }
}

struct vertex {
    enum activation activation;
    double bias, alpha, value;
    bool is_input, is_labelled;
};

struct edge {
    size_t from, to;
    double weight;
};

struct model {
    size_t inputs, outputs; /* the rest of the harness reads outputs */
    size_t vertex_count, edge_count;
    size_t *labels; /* the input vertices, then the output vertices */
    struct vertex *vertices;
    struct edge *edges; /* sorted by head */
};

#define REQUIRE(condition, message) \
    if (!(condition)) return refuse("invalid", message)

static bool reserve(struct model *m) {
    m->labels = zeros(m->inputs + m->outputs, sizeof *m->labels);
    m->vertices = zeros(m->vertex_count, sizeof *m->vertices);
    m->edges = zeros(m->edge_count, sizeof *m->edges);
    REQUIRE(m->inputs && m->outputs, "no inputs or no outputs");
    return true;
}

static bool set_neuron(struct vertex *v, double bias, const struct json *owner) {
    v->bias = bias;
    v->alpha = get(owner, "alpha")->number;
    while (v->activation < UNKNOWN && strcmp(NAMES[v->activation], get(owner, "activation")->text)) v->activation++;
    REQUIRE(v->activation != UNKNOWN, "unknown activation");
    REQUIRE(isfinite(v->bias) && isfinite(v->alpha), "a bias or alpha is not finite");
    return true;
}

struct name {
    const char *id;
    size_t vertex;
};

static int by_id(const void *a, const void *b) {
    return strcmp(((const struct name *)a)->id, ((const struct name *)b)->id);
}

static int by_head(const void *a, const void *b) {
    const struct edge *e = a, *f = b;
    return e->to != f->to ? (e->to > f->to) - (e->to < f->to) : (e->from > f->from) - (e->from < f->from);
}

static bool find(const struct model *m, const struct name *names, const struct json *id, size_t *vertex) {
    const struct name *found = bsearch(&(struct name){id->text, 0}, names, m->vertex_count, sizeof *names, by_id);
    REQUIRE(found, "an edge or a label names no vertex");
    *vertex = found->vertex;
    return true;
}

static bool load_graph(struct model *m, const struct json *graph, struct name *names) {
    const struct json *inputs = get(graph, "inputs"), *outputs = get(graph, "outputs");
    const struct json *vertices = get(graph, "vertices"), *edges = get(graph, "edges");
    *m = (struct model){inputs->count, outputs->count, vertices->count, edges->count, NULL, NULL, NULL};
    if (!reserve(m)) return false;
    for (size_t i = 0; i < vertices->count; i++) names[i] = (struct name){get(&vertices->items[i], "id")->text, i};
    qsort(names, vertices->count, sizeof *names, by_id);
    for (size_t i = 1; i < vertices->count; i++) REQUIRE(by_id(&names[i - 1], &names[i]), "a vertex is listed twice");
    for (size_t i = 0; i < m->inputs + m->outputs; i++) {
        if (!find(m, names, i < m->inputs ? &inputs->items[i] : &outputs->items[i - m->inputs], &m->labels[i])) return false;
        REQUIRE(!m->vertices[m->labels[i]].is_labelled, "a vertex is labelled twice");
        m->vertices[m->labels[i]] = (struct vertex){.is_labelled = true, .is_input = i < m->inputs};
    }
    for (size_t i = 0; i < vertices->count; i++) {
        const struct json *v = &vertices->items[i];
        REQUIRE(!m->vertices[i].is_input || !*get(v, "bias")->key, "an input has parameters");
        if (!m->vertices[i].is_input && !set_neuron(&m->vertices[i], get(v, "bias")->number, v)) return false;
    }
    for (size_t i = 0; i < edges->count; i++) {
        const struct json *given = &edges->items[i];
        struct edge *e = &m->edges[i];
        if (!find(m, names, get(given, "from"), &e->from) || !find(m, names, get(given, "to"), &e->to)) return false;
        e->weight = get(given, "weight")->number;
        REQUIRE(e->from < e->to, "a cycle or a wrong order");
        REQUIRE(!m->vertices[e->to].is_input, "an edge ends at an input");
    }
    qsort(m->edges, edges->count, sizeof *m->edges, by_head);
    for (size_t i = 1; i < edges->count; i++) REQUIRE(by_head(&m->edges[i - 1], &m->edges[i]), "an edge is listed twice");
    return true;
}

static bool load_layers(struct model *m, const struct json *layers) {
    for (size_t l = 0; l < layers->count; l++) {
        const struct json *rows = get(&layers->items[l], "weights"), *biases = get(&layers->items[l], "biases");
        REQUIRE(rows->count && rows->count == biases->count, "a layer is empty, or its biases do not fit");
        if (l == 0) m->vertex_count = m->inputs = m->outputs = rows->items[0].count;
        for (size_t i = 0; i < rows->count; i++) REQUIRE(rows->items[i].count == m->outputs, "a row of weights has the wrong length");
        m->edge_count += rows->count * m->outputs;
        m->vertex_count += rows->count;
        m->outputs = rows->count;
    }
    if (!reserve(m)) return false;
    for (size_t i = 0; i < m->inputs; i++) m->vertices[m->labels[i] = i].is_input = true;
    for (size_t i = 0; i < m->outputs; i++) m->labels[m->inputs + i] = m->vertex_count - m->outputs + i;
    struct edge *e = m->edges;
    for (size_t l = 0, v = m->inputs; l < layers->count; l++) {
        const struct json *layer = &layers->items[l], *rows = get(layer, "weights");
        size_t width = rows->items[0].count, first = v - width;
        for (size_t i = 0; i < rows->count; i++, v++) {
            if (!set_neuron(&m->vertices[v], get(layer, "biases")->items[i].number, layer)) return false;
            for (size_t j = 0; j < width; j++) *e++ = (struct edge){first + j, v, rows->items[i].items[j].number};
        }
    }
    return true;
}

/* Fills a zeroed model from a network, which may be invalid and is freed after the call.
 * For onnx, its members are "onnx", "input" (with "name" and "shape") and "output" (with "name"). */
static bool load(struct model *m, const char *form, const struct json *network) {
    struct name *names = zeros(get(network, "vertices")->count, sizeof *names);
    bool loaded = strcmp(form, "graph") == 0 ? load_graph(m, network, names) : load_layers(m, get(network, "layers"));
    free(names);
    for (size_t i = 0; loaded && i < m->edge_count; i++) REQUIRE(isfinite(m->edges[i].weight), "a weight is not finite");
    return loaded;
}

/* Converts the rows that evaluate will get, such as to floats in x->encoded. A benchmark leaves this off the clock. */
static bool encode(struct model *m, struct row *x, size_t rows) {
    (void)m, (void)x, (void)rows;
    return true;
}
#define HAS_ENCODE

/* Writes m->outputs numbers to y for each row of x. */
static bool evaluate(struct model *m, const struct row *x, size_t rows, double *y) {
    for (const struct row *row = x; row < x + rows; row++) {
        REQUIRE(row->count == m->inputs, "a row of inputs has the wrong length");
        for (size_t i = 0; i < m->inputs; i++) m->vertices[m->labels[i]].value = row->values[i];
        const struct edge *e = m->edges, *end = e + m->edge_count;
        for (size_t i = 0; i < m->vertex_count; i++) {
            struct vertex *v = &m->vertices[i];
            double sum = v->bias;
            for (; e < end && e->to == i; e++) sum += e->weight * m->vertices[e->from].value;
            if (!v->is_input) v->value = activate(v->activation, sum, v->alpha);
        }
        for (size_t i = 0; i < m->outputs; i++) *y++ = m->vertices[m->labels[m->inputs + i]].value;
    }
    return true;
}

/* Frees a model, also after a load that was refused. */
static void unload(struct model *m) {
    free(m->labels);
    free(m->vertices);
    free(m->edges);
}

/* ======== YOUR LIBRARY: END ======== */
#endif

/* Parses the value at *at, in place. It trusts ffcheck to write JSON, which nests only a few levels. */
static struct json parse(char **at) {
    struct json value = {"", "", 0, 0, NULL, 0};
    *at += strspn(*at, " ,:");
    char first = **at;
    if (first == '"') {
        value.text = ++*at;
        while (**at && **at != '"') *at += **at == '\\' ? 2 : 1;
        *(*at)++ = '\0';
        value.number = strtod(value.text, NULL); /* "NaN", "Infinity" or "-Infinity" */
    } else if (first == '[' || first == '{') {
        for (++*at; !strchr("]}", *(*at += strspn(*at, " ")));) {
            if ((value.count & (value.count + 1)) == 0)
                value.items = checked(realloc(value.items, (2 * value.count + 1) * sizeof value));
            const char *key = first == '{' ? parse(at).text : "";
            value.items[value.count] = parse(at);
            value.items[value.count++].key = key;
        }
        ++*at;
    } else {
        value.number = strtod(*at, at);
        *at += strcspn(*at, ",]}");
    }
    return value;
}

/* Decodes a string's base64, in place. */
static void decode_base64(struct json *value) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    unsigned char *bytes = (unsigned char *)value->text;
    unsigned long bits = 0, count = 0;
    for (const char *c = value->text; *c && *c != '='; c++) {
        bits = bits << 6 | (unsigned long)(strchr(digits, *c) - digits);
        if ((count += 6) >= 8) bytes[value->size++] = (unsigned char)(bits >> (count -= 8));
    }
}

static void discard(struct json *value) {
    for (size_t i = 0; i < value->count; i++) discard(&value->items[i]);
    free(value->items);
}

static long long now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000LL + t.tv_nsec;
}

struct batch {
    size_t rows;
    struct row *x;
    double *values, *y; /* each holds all the rows, so that a read past one meets the next */
};

static struct batch read_batch(const struct json *rows, size_t outputs) {
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) count += rows->items[i].count;
    struct batch b = {rows->count, zeros(rows->count, sizeof *b.x), zeros(count, sizeof *b.values), zeros(rows->count * outputs, sizeof *b.y)};
    double *next = b.values;
    for (size_t i = 0; i < b.rows; i++) {
        b.x[i] = (struct row){rows->items[i].count, next, NULL};
        for (size_t j = 0; j < b.x[i].count; j++) *next++ = rows->items[i].items[j].number;
    }
    for (size_t i = 0; i < b.rows * outputs; i++) b.y[i] = NAN; /* so that an output left unwritten shows */
    return b;
}

static FILE *replies;

static void print_outputs(const struct batch *b, size_t outputs) {
    for (size_t i = 0; i < b->rows; i++) {
        fputs(i ? ",[" : "[[", replies);
        for (size_t j = 0; j < outputs; j++) {
            double y = b->y[i * outputs + j];
            if (j) fputc(',', replies);
            if (isfinite(y)) fprintf(replies, "%.17g", y); /* fewer digits would not read back the same */
            else fputs(isnan(y) ? "\"NaN\"" : y > 0 ? "\"Infinity\"" : "\"-Infinity\"", replies);
        }
        fputc(']', replies);
    }
    fputc(']', replies);
}

static void begin_reply(const struct json *request) { fprintf(replies, "{\"seq\":%.0f", get(request, "seq")->number); }

/* Evaluates fresh copies of the batches so many times, and adds to the time. Only a judged round begins a reply. */
static bool rounds(struct model *m, const struct json *request, bool timed, long long repeat, bool judged, long long *elapsed) {
    const struct json *given = timed ? get(request, "batches")->items : get(request, "inputs");
    size_t count = timed ? get(request, "batches")->count : 1;
    struct batch *batches = zeros(count, sizeof *batches), *end = batches + count;
    for (size_t i = 0; i < count; i++) batches[i] = read_batch(&given[i], m->outputs);
    bool ok = true;
#ifdef HAS_ENCODE
    for (struct batch *b = batches; ok && b < end; b++) ok = encode(m, b->x, b->rows);
#endif
    long long start = now();
    while (ok && repeat-- > 0)
        for (struct batch *b = batches; ok && b < end; b++) ok = evaluate(m, b->x, b->rows, b->y);
    *elapsed += now() - start;
    if (ok && judged) {
        begin_reply(request);
        if (timed) fprintf(replies, ",\"nanoseconds\":%lld", *elapsed);
        fputs(timed ? ",\"outputs\":[" : ",\"outputs\":", replies);
        for (struct batch *b = batches; b < end; b++) {
            print_outputs(b, m->outputs);
            if (timed) fputc(b + 1 < end ? ',' : ']', replies);
        }
    }
    for (struct batch *b = batches; b < end; b++) {
        for (size_t i = 0; i < b->rows; i++) free(b->x[i].encoded);
        free(b->x);
        free(b->values);
        free(b->y);
    }
    free(batches);
    return ok;
}

/* Answers eval, which has one batch, or time. The last round has its own inputs, in case the library overwrites them. */
static bool run(struct model *m, const struct json *request, bool timed) {
    long long elapsed = 0, earlier = timed ? (long long)get(request, "repeat")->number - 1 : 0;
    return (earlier < 1 || rounds(m, request, timed, earlier, false, &elapsed)) && rounds(m, request, timed, 1, true, &elapsed);
}

enum { MOST_LIVE = 8 };
static struct slot {
    double id; /* 0 if the slot is free */
    struct model model;
} slots[MOST_LIVE];

/* Prints the reply but for its closing brace, or returns false and prints nothing. */
static bool answer(const struct json *request) {
    const char *op = get(request, "op")->text;
    if (strcmp(op, "hello") == 0) {
        begin_reply(request);
        fprintf(replies, ",\"protocol\":1,\"timing\":true,%s", HELLO);
        return true;
    }
    bool loading = strcmp(op, "load") == 0, timing = strcmp(op, "time") == 0, closing = strcmp(op, "close") == 0;
    if (!loading && !timing && !closing && strcmp(op, "eval") != 0) return refuse("unsupported", "unknown op");
    double id = get(request, "id")->number;
    struct slot *slot = slots;
    while (slot->id != (loading ? 0 : id))
        if (++slot == slots + MOST_LIVE) return refuse("failed", "no such network, or too many");
    if (!loading && !closing) return run(&slot->model, request, timing);

    const char *form = get(request, "form")->text;
    long long start = now();
    bool loaded = loading && load(&slot->model, form, strcmp(form, "onnx") == 0 ? request : get(request, "network"));
    long long elapsed = now() - start;
    slot->id = id;
    if (!loaded) {
        unload(&slot->model);
        memset(slot, 0, sizeof *slot);
    }
    if (loaded || closing) begin_reply(request);
    if (loaded) fprintf(replies, ",\"nanoseconds\":%lld", elapsed);
    return loaded || closing;
}

int main(void) {
    replies = checked(fdopen(dup(1), "w"));
    dup2(2, 1); /* what the library prints cannot be taken for a reply */
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        char *at = line;
        struct json request = parse(&at);
        for (size_t i = 0; i < request.count; i++)
            if (strcmp(request.items[i].key, "onnx") == 0) decode_base64(&request.items[i]);
        refuse("failed", "the library returned false without a call to refuse");
        if (!answer(&request)) {
            begin_reply(&request);
            fprintf(replies, ",\"error\":{\"kind\":\"%s\",\"message\":\"", error_kind);
            for (const unsigned char *c = (const unsigned char *)error_message; *c; c++)
                fprintf(replies, *c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
            fputs("\"}", replies);
        }
        fputs("}\n", replies);
        fflush(replies);
        discard(&request);
    }
    free(line);
    return 0;
}
