// A step, as in the native program, with counts of 32 bits. The tables and the random numbers are
// the same, so a seed gives the same run.
const NONE = 0xffffffffu;
const INPUT = 1u << 30;
const OUTPUT = 1u << 31;

struct Neuron { count: u32, wait: u32, pending: u32, owed: u32, sent: u32 }

struct Clock {
    seed: vec2u,
    first: u32,  // the step of the log's first row
    next: u32,
    step: u32,
    size: u32,   // how many configurations `expand` takes
    level: u32,  // the count that a neuron must have to fire
    alone: u32,  // the neuron that fires, if only one may
    steps: atomic<u32>,  // one more than the last step in which a neuron was active
    overflow_step: atomic<u32>,
    overflow_neuron: atomic<u32>,
}

@group(0) @binding(0) var<storage, read> tables: array<u32>;
@group(0) @binding(1) var<storage, read_write> neurons: array<Neuron>;
@group(0) @binding(2) var<storage, read_write> clock: Clock;
// In a run, what each neuron sends or each output receives, by step. In a search, a number for each
// configuration: the choices to make, and afterwards how many successors it has.
@group(0) @binding(3) var<storage, read_write> log: array<u32>;

var<private> base = 0u;  // where this thread's configuration starts
var<private> searching = false;
var<private> digits = 0u;

fn kind_of(i: u32) -> u32 { return tables[WIRES + 4 * i]; }

fn high_product(a: u32, b: u32) -> u32 {
    let middle = (a >> 16) * (b & 0xffff) + (((a & 0xffff) * (b & 0xffff)) >> 16);
    return (a >> 16) * (b >> 16) + (middle >> 16) + (((a & 0xffff) * (b >> 16) + (middle & 0xffff)) >> 16);
}

// Uniform below `count`, by Philox4x32-10.
fn draw(stream: u32, count: u32) -> u32 {
    const LEFT = 0xD2511F53u;
    const RIGHT = 0xCD9E8D57u;
    var x = vec4u(clock.step, 0, 0, stream);
    var key = clock.seed;
    for (var turn = 0; turn < 10; turn++) {
        x = vec4u(high_product(x.z, RIGHT) ^ x.y ^ key.x, x.z * RIGHT, high_product(x.x, LEFT) ^ x.w ^ key.y, x.x * LEFT);
        key += vec2u(0x9E3779B9u, 0xBB67AE85u);
    }
    return high_product(x.x, count);
}

// How many rules a neuron can choose from, and the number of the one at place `wanted` among them.
fn options(i: u32, wanted: u32) -> vec2u {
    let k = neurons[base + i].count;
    var found = vec2u(0, NONE);
    if (kind_of(i) >= INPUT || neurons[base + i].wait > 0) { return found; }
    let kind = KINDS + 4 * kind_of(i);
    if (k < tables[kind + 1]) {
        let bounds = INDEX + tables[kind] + k;
        found.x = tables[bounds + 1] - tables[bounds];
        if (wanted < found.x) { found.y = tables[OPTIONS + tables[bounds] + wanted]; }
    }
    for (var option = tables[kind + 2]; option < tables[kind + 3]; option++) {
        let number = tables[OPTIONS + option];
        for (var test = tables[RULES + 5 * number + 3]; test < tables[RULES + 5 * number + 4]; test++) {
            let at = TESTS + 3 * test;
            if (k >= tables[at] && k <= tables[at + 1] && (k - tables[at]) % tables[at + 2] == 0) {
                found = vec2u(found.x + 1, select(found.y, number, found.x == wanted));
                break;
            }
        }
    }
    return found;
}

fn level_to_fire() -> u32 {
    var level = select(0u, NONE, EMPTIEST);
    for (var i = 0u; (FULLEST || EMPTIEST) && i < NEURONS; i++) {
        let count = neurons[base + i].count;
        if (options(i, NONE).x > 0) { level = select(max(level, count), min(level, count), EMPTIEST); }
    }
    return level;
}

// The rules that a neuron can choose from, if it may fire at all.
fn candidate(i: u32, level: u32) -> u32 {
    if ((FULLEST || EMPTIEST) && neurons[base + i].count != level) { return 0; }
    return options(i, NONE).x;
}

fn choose_neuron(level: u32) -> u32 {
    if (!ALONE) { return NONE; }
    if (!searching) {
        var candidates = 0u;
        for (var i = 0u; i < NEURONS; i++) { candidates += min(candidate(i, level), 1); }
        digits = draw(NONE, candidates);
    }
    for (var i = 0u; i < NEURONS; i++) {
        let ways = min(candidate(i, level), select(1u, NONE, searching));
        if (digits < ways) { return i; }
        digits -= ways;
    }
    return NONE;
}

fn train_goes_on(i: u32, step: u32) -> bool {
    let train = TRAIN_STARTS + kind_of(i) - INPUT;
    return (kind_of(i) & INPUT) != 0 && step < tables[train + 1] - tables[train];
}

// Returns whether the neuron is active.
fn act(i: u32, level: u32, alone: u32) -> bool {
    let neuron = &neurons[base + i];
    (*neuron).sent = 0;
    if (train_goes_on(i, clock.step)) {
        (*neuron).sent = tables[TRAINS + tables[TRAIN_STARTS + kind_of(i) - INPUT] + clock.step];
        return true;
    }
    if ((*neuron).wait > 0) {
        (*neuron).wait--;
        if ((*neuron).wait == 0) { *neuron = Neuron((*neuron).count - (*neuron).owed, 0, 0, 0, (*neuron).pending); }
        return true;
    }
    let rules = candidate(i, level);
    if (rules == 0 || (ALONE && i != alone)) { return false; }
    var wanted = 0u;
    if (searching) {
        wanted = digits % rules;
        digits /= rules;
    } else if (rules > 1) {
        wanted = draw(i, rules);
    }
    let rule = RULES + 5 * options(i, wanted).y;
    let consume = tables[rule];
    let produce = tables[rule + 1];
    let delay = tables[rule + 2];
    let owed = select(0u, consume, WEBSNAPSE_V2 && delay > 0);
    *neuron = Neuron((*neuron).count - consume + owed, delay, select(0u, produce, delay > 0), owed, select(produce, 0u, delay > 0));
    return true;
}

// Returns what arrives.
fn receive(i: u32) -> u32 {
    if (neurons[base + i].wait > 0 && !WEBSNAPSE_V2) { return 0; }
    let before = neurons[base + i].count;
    var count = before;
    for (var synapse = tables[WIRES + 4 * i + 1]; synapse < tables[WIRES + 4 * i + 3]; synapse++) {
        let sent = neurons[base + tables[SOURCES + synapse]].sent;
        let weight = tables[WEIGHTS + synapse];
        if (sent > 0 && weight > (NONE - count) / sent) {
            if (atomicMin(&clock.overflow_step, clock.step) >= clock.step) { atomicMin(&clock.overflow_neuron, i); }
            break;
        }
        count += sent * weight;
    }
    neurons[base + i].count = count;
    return count - before;
}

// A step of a run is `begin`, `fire` and `deliver`.
@compute @workgroup_size(1) fn begin() {
    clock.step = clock.next;
    clock.next++;
    clock.level = level_to_fire();
    clock.alone = choose_neuron(clock.level);
}

@compute @workgroup_size(64) fn fire(@builtin(global_invocation_id) id: vec3u) {
    if (id.x < NEURONS && act(id.x, clock.level, clock.alone)) { atomicMax(&clock.steps, clock.next); }
}

@compute @workgroup_size(64) fn deliver(@builtin(global_invocation_id) id: vec3u) {
    if (id.x >= NEURONS) { return; }
    let arrived = receive(id.x);
    log[(clock.step - clock.first) * NEURONS + id.x] = select(neurons[id.x].sent, arrived, kind_of(id.x) >= OUTPUT);
}

// Finds out whether a further step would be taken.
@compute @workgroup_size(64) fn probe(@builtin(global_invocation_id) id: vec3u) {
    if (id.x < NEURONS && (neurons[id.x].wait > 0 || options(id.x, NONE).x > 0 || train_goes_on(id.x, clock.next))) {
        atomicMax(&clock.steps, clock.next + 1);
    }
}

// Each thread takes a configuration through a step, unless `next` is 0, and counts its successors.
@compute @workgroup_size(64) fn expand(@builtin(global_invocation_id) id: vec3u) {
    if (id.x >= clock.size) { return; }
    base = id.x * NEURONS;
    searching = true;
    digits = log[id.x];
    if (clock.next > 0) {
        let level = level_to_fire();
        let alone = choose_neuron(level);
        for (var i = 0u; i < NEURONS; i++) { act(i, level, alone); }
        for (var i = 0u; i < NEURONS; i++) { receive(i); }
    }
    let level = level_to_fire();
    var ways = 0u;
    var busy = false;
    for (var i = 0u; i < NEURONS; i++) {
        neurons[base + i].sent = 0;
        busy = busy || neurons[base + i].wait > 0 || train_goes_on(i, clock.next);
        let rules = candidate(i, level);
        if (ALONE || ways == 0) {
            ways += rules;
        } else if (rules > 1) {
            ways = select(ways * rules, NONE, ways > NONE / rules);
        }
    }
    log[id.x] = max(ways, u32(busy));
}
